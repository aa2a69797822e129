/* Launches a kernel of its own, and does not check the launch. */
#include <stdio.h>

extern "C" __global__ void set_one(int *value)
{
    *value = 1;
}

int main()
{
    int *value = NULL;
    cudaMalloc(&value, sizeof(int));
    for (int i = 0; i < 2; i++)
        set_one<<<1, 1>>>(value);
    puts("launched");
    return cudaDeviceSynchronize();
}
