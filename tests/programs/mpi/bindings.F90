! The same calls through mpif.h, the mpi module (-DMODULE) and mpi_f08 (-DF08).
! ranks: 2
! counts: MPI_Init 2
! counts: MPI_Comm_set_name 2
! counts: MPI_Comm_get_attr 2
! counts: MPI_Sendrecv 4 bytes_sent=36 bytes_received=36
! counts: MPI_Send 2
! counts: MPI_Isend 20 bytes_sent=240
! counts: MPI_Waitall 4 bytes_received=96
! counts: MPI_Waitany 8 bytes_received=48
! counts: MPI_Waitsome * bytes_received=48
! counts: MPI_Testany * bytes_received=48
! counts: MPI_Startall 2 bytes_sent=40
! counts: MPI_Wait 4 bytes_received=40
! counts: MPI_Allreduce 4 bytes_sent=48 bytes_received=48
! counts: MPI_Allgatherv 2 bytes_sent=12 bytes_received=12
! counts: MPI_Alltoallw 2 bytes_sent=40 bytes_received=40
! counts: MPI_Put 2 bytes_put=16
! counts: MPI_File_write_at 2 io_bytes_written=24
! counts: MPI_File_read_at 2 io_bytes_read=24
! counts: MPI_Finalize 2
! messages: 0 > 1 14 164
! messages: 1 > 0 14 168
#ifdef F08
#define HANDLE(name) type(name)
#define IERROR
#else
#define HANDLE(name) integer
#define IERROR , ierror
#endif
program bindings
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if !defined(F08) && !defined(MODULE)
  include 'mpif.h'
#endif
#ifdef F08
  type(MPI_Status) :: status, statuses(4)
#else
  integer :: status(MPI_STATUS_SIZE), statuses(MPI_STATUS_SIZE, 4)
#endif
  HANDLE(MPI_Comm) :: comm
  HANDLE(MPI_Request) :: requests(4)
  HANDLE(MPI_Datatype) :: types(2), own_types(2)
  HANDLE(MPI_Win) :: win
  HANDLE(MPI_File) :: file
  HANDLE(MPI_Errhandler) :: handler
#ifdef F08
  procedure(MPI_Comm_errhandler_function) :: hide_error
#else
  external :: hide_error
#endif
  integer :: handled
  common /errors/ handled
  integer :: ierror, rank, other, count, index, indices(4), i
  integer, asynchronous :: outbox(100), inbox(100)
  integer(MPI_ADDRESS_KIND) :: address
  integer(MPI_OFFSET_KIND) :: offset
  logical :: flag
  character(MPI_MAX_OBJECT_NAME) :: name

  outbox = 1
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, comm IERROR)
  other = rank
  call MPI_Comm_set_name(comm, 'backwards' IERROR)
  call MPI_Comm_get_name(comm, name, count IERROR)
  if (name /= 'backwards') error stop 'name'
  call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, address, flag IERROR)
  if (.not. flag .or. address < 32767) error stop 'attribute'

  call MPI_Sendrecv(outbox, 1 + rank, MPI_INTEGER, other, 0, inbox, 50, MPI_INTEGER, other, 0, comm, &
                    MPI_STATUS_IGNORE IERROR)
  ierror = -1
  call MPI_Sendrecv(outbox, 3, MPI_INTEGER, other, 0, inbox, 50, MPI_INTEGER, other, 0, comm, status, ierror)
  if (ierror /= MPI_SUCCESS) error stop 'ierror'
  call MPI_Get_count(status, MPI_INTEGER, count IERROR)
  if (count /= 3) error stop 'status'

  call post()
  call MPI_Waitall(4, requests, statuses IERROR)
  call post()
  call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE IERROR)
  call post()
  do i = 1, 4
    call MPI_Waitany(4, requests, index, MPI_STATUS_IGNORE IERROR)
  end do
  call post()
  count = 0
  do while (count /= MPI_UNDEFINED)
    call MPI_Waitsome(4, requests, count, indices, MPI_STATUSES_IGNORE IERROR)
  end do
  call post()
  i = 0
  do while (i < 4)
    call MPI_Testany(4, requests, index, flag, status IERROR)
    if (flag) i = i + 1
  end do

  call MPI_Recv_init(inbox, 50, MPI_INTEGER, other, 0, comm, requests(1) IERROR)
  call MPI_Send_init(outbox, 5, MPI_INTEGER, other, 0, comm, requests(2) IERROR)
  call MPI_Startall(2, requests IERROR)
  do i = 1, 2
    call MPI_Wait(requests(i), MPI_STATUS_IGNORE IERROR)
    call MPI_Request_free(requests(i) IERROR)
  end do

  call MPI_Allreduce(outbox, inbox, 2, MPI_INTEGER, MPI_SUM, comm IERROR)
  call MPI_Allreduce(MPI_IN_PLACE, inbox, 2, MPI_INTEGER, MPI_SUM, comm IERROR)
  if (inbox(1) /= 4) error stop 'sum'
  call MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, inbox, [1, 2], [0, 10], MPI_INTEGER, comm IERROR)
  types = [MPI_INTEGER, MPI_DOUBLE_PRECISION]
  ! With 8-byte integers, every message is twice as long.
  if (storage_size(i) == 64) types(2) = MPI_DOUBLE_COMPLEX
  own_types = types(2 - rank)
  call MPI_Alltoallw(outbox, [1, 2], [0, 40], types, inbox, [2 - rank, 2 - rank], [0, 40], own_types, comm IERROR)

  address = 400
  call MPI_Win_create(inbox, address, 4, MPI_INFO_NULL, comm, win IERROR)
  call MPI_Win_fence(0, win IERROR)
  address = 0
  call MPI_Put(outbox, 2, MPI_INTEGER, other, address, 2, MPI_INTEGER, win IERROR)
  call MPI_Win_fence(0, win IERROR)
  call MPI_Win_free(win IERROR)

#ifndef WITHOUT_FILES
  offset = 12 * rank
  i = MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE
  call MPI_File_open(comm, 'data', i, MPI_INFO_NULL, file IERROR)
  call MPI_File_write_at(file, offset, outbox, 3, MPI_INTEGER, MPI_STATUS_IGNORE IERROR)
  call MPI_File_read_at(file, offset, inbox, 3, MPI_INTEGER, MPI_STATUS_IGNORE IERROR)
  call MPI_File_close(file IERROR)
#endif

  handled = 0
  call MPI_Comm_create_errhandler(hide_error, handler IERROR)
  call MPI_Comm_set_errhandler(comm, handler IERROR)
  call MPI_Send(outbox, 1, MPI_INTEGER, 77, 0, comm IERROR)
  if (handled /= 1) error stop 'handler'
  call MPI_Finalize(ierror)
contains
  ! Receives stand first and last, so that an index that is off by one loses bytes.
  subroutine post()
    call MPI_Irecv(inbox(1:50), 50, MPI_INTEGER, other, 1, comm, requests(1) IERROR)
    call MPI_Isend(outbox, 2, MPI_INTEGER, other, 1, comm, requests(2) IERROR)
    call MPI_Isend(outbox, 4, MPI_INTEGER, other, 2, comm, requests(3) IERROR)
    call MPI_Irecv(inbox(51:), 50, MPI_INTEGER, other, 2, comm, requests(4) IERROR)
  end subroutine
end program

subroutine hide_error(comm, code)
#ifdef F08
  use mpi_f08
#endif
  HANDLE(MPI_Comm) :: comm
  integer :: code, handled
  common /errors/ handled
  handled = handled + 1
  code = 0
end subroutine
