! Calls NVIDIA's library through a module, as Fortran programs do.
module ranges
  use iso_c_binding
  interface
    subroutine nvtxRangePushA(name) bind(C, name='nvtxRangePushA')
      import
      character(kind=c_char) :: name(*)
    end subroutine
    subroutine nvtxRangePop() bind(C, name='nvtxRangePop')
    end subroutine
  end interface
contains
  subroutine start_range(name)
    character(*) :: name
    character(kind=c_char) :: copy(64)
    do i = 1, len_trim(name)
      copy(i) = name(i:i)
    end do
    copy(len_trim(name) + 1) = c_null_char
    call nvtxRangePushA(copy)
  end subroutine
end module

program steps
  use ranges
  call start_range('all')
  do i = 1, 5
    call start_range('step')
    call nvtxRangePop()
  end do
  call nvtxRangePop()
  call get_environment_variable('NVTX_INJECTION64_PATH', status=i)
  if (i == 1) print '(a)', 'unset'
end program
