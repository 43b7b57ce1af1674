! rsinst's own annotations for Fortran. The module holds only interfaces, so it needs no object file.
module rsinst
  implicit none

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
end module rsinst
