// One fault for each of compute-sanitizer's tools, named by the argument. A tool that misses it proves nothing.

#include <cstring>

__global__ void write_past_the_end(int *one) { one[1] = 1; }

__global__ void read_without_a_barrier(int *one) {
    __shared__ int board[64];
    board[threadIdx.x] = threadIdx.x;
    *one = board[63 - threadIdx.x];
}

__global__ void leave_self_out_of_a_barrier(int *one) {
    __syncwarp(*one | 1);
    *one = 0;
}

int main(int argc, char **argv) {
    int *one = nullptr;
    if (argc != 2 || cudaMalloc(&one, sizeof *one) != cudaSuccess) return 2;
    cudaMemset(one, 0, sizeof *one);
    if (std::strcmp(argv[1], "memcheck") == 0) write_past_the_end<<<1, 1>>>(one);
    if (std::strcmp(argv[1], "racecheck") == 0) read_without_a_barrier<<<1, 64>>>(one);
    if (std::strcmp(argv[1], "synccheck") == 0) leave_self_out_of_a_barrier<<<1, 32>>>(one);
    cudaDeviceSynchronize();
}
