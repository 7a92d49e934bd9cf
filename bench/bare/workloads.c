// For the experiments that go beyond one contiguous copy on an idle GPU.
#include "bare.h"

#include "kernels/pieces.h"

// An untimed copy goes first, so that the timed one is queued while the GPU is busy.
static void device_copies(void)
{
    struct loop loop = {format("device-copy size=%zu method=engine", LARGEST), 1, 5};
    while (again(&loop)) {
        CHECK(cudaMemcpyAsync(second_device, device, LARGEST, cudaMemcpyDeviceToDevice, stream));
        CHECK(cudaEventRecord(start, stream));
        CHECK(cudaMemcpyAsync(second_device, device, LARGEST, cudaMemcpyDeviceToDevice, stream));
        keep(&loop, "bandwidth", 1e-9 * (double)LARGEST / event_seconds());
    }
}

static void allocate_with(const char *method, cudaMemPool_t pool)
{
    bool plain = same(method, "malloc");
    const int settling_passes = 16; // The first few allocations take up to 50% longer.
    struct loop loop = {format("allocation size=%zu method=%s", MIB, method), settling_passes, 10};
    while (again(&loop)) {
        void *memory = NULL;
        double before = monotonic_seconds();
        if (pool)
            CHECK(cudaMallocFromPoolAsync(&memory, MIB, pool, stream));
        else
            CHECK(plain ? cudaMalloc(&memory, MIB) : cudaMallocAsync(&memory, MIB, stream));
        CHECK(plain ? cudaFree(memory) : cudaFreeAsync(memory, stream));
        CHECK(cudaStreamSynchronize(stream));
        keep(&loop, "cost", microseconds_since(before));
    }
}

void allocations(void)
{
    struct cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                          .location.type = cudaMemLocationTypeDevice};
    cudaMemPool_t pool = NULL;
    allocate_with("malloc", NULL);
    allocate_with("async", NULL);
    CHECK(cudaMemPoolCreate(&pool, &properties));
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX}));
    allocate_with("pool", pool);
    CHECK(cudaMemPoolDestroy(pool));
}

static void reading_in_place(void)
{
    const size_t size = 16 * MIB, line = 128, loads = 1024;
    const char *cell = format("zero-copy size=%zu sparsity=1 order=in-order method=in-place", size);
    struct pieces lines = {size / line, line, .destination_pitch = line, .source_pitch = line};
    for (struct loop loop = {format("%s access=parallel", cell), 2, 5}; again(&loop);) {
        double before = monotonic_seconds();
        CHECK(launch_pieces(device, pinned, lines, stream));
        CHECK(cudaStreamSynchronize(stream));
        keep(&loop, "bandwidth", gigabytes_a_second(size, before));
    }
    lines.count = loads;
    lines.width = CHAIN_WIDTH;
    for (struct loop loop = {format("%s access=chained", cell), 1, 3}; again(&loop);) {
        double before = monotonic_seconds();
        CHECK(launch_chain(device, pinned, lines, stream));
        CHECK(cudaStreamSynchronize(stream));
        keep(&loop, "latency", 1e3 * microseconds_since(before) / (double)loads);
    }
}

void workloads(void)
{
    device_copies();
    allocations();
    huge_page_copies();
    blocks();
    tiles();
    reading_in_place();
    interference();
    file_loads();
}
