// ranks: 2
#include "check.h"

static int rank, out[100], in[100];

// The window numbers the ranks backwards, so that target `rank` is the other process.
// counts: MPI_Put 4 bytes_put=24
// counts: MPI_Get 2 bytes_get=32
// counts: MPI_Accumulate 2 bytes_put=40
// counts: MPI_Get_accumulate 4 bytes_put=16 bytes_get=32
// counts: MPI_Fetch_and_op 2 bytes_put=8 bytes_get=8
// counts: MPI_Compare_and_swap 2 bytes_put=8 bytes_get=8
// counts: MPI_Rput 2 bytes_put=48
// counts: MPI_Rget 2 bytes_get=56
// messages: 0 > 1 6 72
// messages: 1 > 0 6 72
static void one_sided(void)
{
    MPI_Comm backwards;
    MPI_Win win;
    MPI_Request requests[2];
    int *memory;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
    MPI_Win_allocate(400, sizeof(int), MPI_INFO_NULL, backwards, &memory, &win);
    MPI_Win_fence(0, win);
    MPI_Put(out, 3, MPI_INT, rank, 0, 3, MPI_INT, win);
    MPI_Put(out, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, win);
    MPI_Get(in, 4, MPI_INT, rank, 10, 4, MPI_INT, win);
    MPI_Accumulate(out, 5, MPI_INT, rank, 20, 5, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_lock_all(0, win);
    MPI_Get_accumulate(out, 2, MPI_INT, in, 2, MPI_INT, rank, 30, 2, MPI_INT, MPI_SUM, win);
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, in + 10, 2, MPI_INT, rank, 30, 2, MPI_INT, MPI_NO_OP, win);
    MPI_Fetch_and_op(out, in + 20, MPI_INT, rank, 40, MPI_SUM, win);
    MPI_Compare_and_swap(out, out + 1, in + 30, MPI_INT, rank, 50, win);
    MPI_Rput(out, 6, MPI_INT, rank, 60, 6, MPI_INT, win, &requests[0]);
    MPI_Rget(in + 40, 7, MPI_INT, rank, 70, 7, MPI_INT, win, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

// The file has 200 bytes, so MPI_File_read_at finds only 8.
// counts: MPI_File_open 2
// counts: MPI_File_write_at_all 2 io_bytes_written=80
// counts: MPI_File_iwrite_at 2 io_bytes_written=40
// counts: MPI_File_write_at_all_begin 2 io_bytes_written=80
// counts: MPI_File_read_at 2 io_bytes_read=16
// counts: files > MPI_Wait 4 io_bytes_read=24
// counts: MPI_File_read_all_end 2 io_bytes_read=32
static void files(void)
{
    MPI_File file;
    MPI_Request request;
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    CHECK(MPI_File_open(MPI_COMM_WORLD, "data", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_write_at_all(file, 40 * rank, out, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, 80 + 20 * rank, out, 5, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_write_at_all_begin(file, 120 + 40 * rank, out, 10, MPI_INT);
    MPI_File_write_at_all_end(file, out, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_read_at(file, 192, in, 50, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, 0, in, 3, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_read_all_begin(file, in, 4, MPI_INT);
    MPI_File_read_all_end(file, in, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    one_sided();
    files();
    return MPI_Finalize();
}
