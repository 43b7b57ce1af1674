! The annotations of rsinst for Fortran. They record when this file is compiled through rsinst, and else do nothing.
! `rsinst stubs` copies it into a project, so that the project builds without rsinst.
module rsinst
  implicit none

#ifdef RSINST_LINKED
  ! A region lasts from a beginning to the end with the same name. A pause holds for the whole process.
  interface
    subroutine rsinst_begin(name)
      character(*), intent(in) :: name
    end subroutine
    subroutine rsinst_begin_phase(name)
      character(*), intent(in) :: name
    end subroutine
    subroutine rsinst_end(name)
      character(*), intent(in) :: name
    end subroutine
    subroutine rsinst_pause()
    end subroutine
    subroutine rsinst_resume()
    end subroutine
  end interface

  ! Books the rest of the innermost region's visit under `name=value`.
  interface rsinst_parameter
    subroutine rsinst_parameter_i4(name, value)
      character(*), intent(in) :: name
      integer(4), intent(in) :: value
    end subroutine
    subroutine rsinst_parameter_i8(name, value)
      character(*), intent(in) :: name
      integer(8), intent(in) :: value
    end subroutine
    subroutine rsinst_parameter_s(name, value)
      character(*), intent(in) :: name
      character(*), intent(in) :: value
    end subroutine
  end interface

  ! Adds a number to a metric of the current call path.
  interface rsinst_metric
    subroutine rsinst_metric_i4(name, value)
      character(*), intent(in) :: name
      integer(4), intent(in) :: value
    end subroutine
    subroutine rsinst_metric_i8(name, value)
      character(*), intent(in) :: name
      integer(8), intent(in) :: value
    end subroutine
    subroutine rsinst_metric_r4(name, value)
      character(*), intent(in) :: name
      real(4), intent(in) :: value
    end subroutine
    subroutine rsinst_metric_r8(name, value)
      character(*), intent(in) :: name
      real(8), intent(in) :: value
    end subroutine
  end interface
#else
contains
  ! The tests only keep compilers from warning of unused arguments.
  subroutine rsinst_begin(name)
    character(*), intent(in) :: name
    if (len(name) < 0) return
  end subroutine
  subroutine rsinst_begin_phase(name)
    character(*), intent(in) :: name
    if (len(name) < 0) return
  end subroutine
  subroutine rsinst_end(name)
    character(*), intent(in) :: name
    if (len(name) < 0) return
  end subroutine
  subroutine rsinst_pause()
  end subroutine
  subroutine rsinst_resume()
  end subroutine
  subroutine rsinst_parameter(name, value)
    character(*), intent(in) :: name
    class(*), intent(in) :: value
    if (len(name) < 0 .or. same_type_as(value, value)) return
  end subroutine
  subroutine rsinst_metric(name, value)
    character(*), intent(in) :: name
    class(*), intent(in) :: value
    if (len(name) < 0 .or. same_type_as(value, value)) return
  end subroutine
#endif
end module rsinst
