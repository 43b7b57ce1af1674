! TAU's less common subroutines.
program tau
  integer :: timer(2) = 0, i
  call tau_track_memory_here()
  call tau_profile_timer_group(timer, 'all', 4)
  call tau_profile_start(timer)
  do i = 1, 2
    call tau_dynamic_timer_start(i, 'sweep')
    call tau_static_timer_start('inner')
    call tau_profile_param_1l('cells', 8)
    call tau_static_timer_stop('inner')
    call tau_dynamic_timer_stop(i, 'sweep')
  end do
  call tau_profile_stop(timer)
end program
