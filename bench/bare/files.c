// From a file to the GPU.
#include "bare.h"

#include "staged_copy.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SIZE (128 * MIB)
#define CHUNK (2 * MIB)
enum { CHUNKS = SIZE / CHUNK, RING_CHUNKS = 32, READERS = 12 };

static int file;
static char *mapping;
static atomic_size_t next_chunk, chunks_arrived;
static atomic_bool is_read[CHUNKS];

static char *map_file(void)
{
    mapping = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, file, 0);
    require(mapping != MAP_FAILED, "mmap");
    return mapping;
}

static void copy_mapping(void)
{
    CHECK(cudaMemcpyAsync(device, map_file(), SIZE, UP, stream));
}

static void register_mapping(void)
{
    CHECK(cudaHostRegister(map_file(), SIZE, cudaHostRegisterReadOnly));
    CHECK(cudaMemcpyAsync(device, mapping, SIZE, UP, stream));
}

static void stage_mapping(void)
{
    CHECK(staged_copy(tuned_stager(), device, map_file(), SIZE, UP, stream));
}

static void read_into_pinned(void)
{
    require(pread(file, pinned, SIZE, 0) == SIZE, "pread");
    CHECK(cudaMemcpyAsync(device, pinned, SIZE, UP, stream));
}

static char *slot_of(size_t chunk)
{
    return pinned + chunk % RING_CHUNKS * CHUNK;
}

static void *read_chunks(void *unused)
{
    for (size_t i = next_chunk++; i < CHUNKS; i = next_chunk++) {
        while (i >= chunks_arrived + RING_CHUNKS)
            sched_yield();
        require(pread(file, slot_of(i), CHUNK, (off_t)(i * CHUNK)) == CHUNK, "pread");
        is_read[i] = true;
    }
    return unused;
}

static void read_on_threads(void)
{
    static cudaEvent_t uploaded[CHUNKS];
    pthread_t threads[READERS];
    next_chunk = chunks_arrived = 0;
    for (size_t i = 0; i < READERS; i++)
        require(pthread_create(&threads[i], NULL, read_chunks, NULL) == 0, "pthread_create");
    for (size_t i = 0; i < CHUNKS; i++) {
        while (!atomic_exchange(&is_read[i], false))
            if (chunks_arrived < i && cudaEventQuery(uploaded[chunks_arrived]) == cudaSuccess)
                chunks_arrived++;
        if (!uploaded[i]) // in the warm-up
            CHECK(cudaEventCreateWithFlags(&uploaded[i], cudaEventDisableTiming));
        CHECK(cudaMemcpyAsync(device + i * CHUNK, slot_of(i), CHUNK, UP, stream));
        CHECK(cudaEventRecord(uploaded[i], stream));
    }
    for (size_t i = 0; i < READERS; i++)
        pthread_join(threads[i], NULL);
}

// A program registers a file once. Doing it again at once is quicker, unless other work has passed
// through the CPU's caches in between.
static void displace_caches(void)
{
    memcpy(pageable + SIZE, pageable, SIZE);
}

static void time_load(const char *method, const char *cache, void (*load)(void))
{
    struct loop loop = {format("files size=%zu method=%s cache=%s", SIZE, method, cache), 1, 2};
    while (again(&loop)) {
        if (same(cache, "cold"))
            posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
        if (load == stage_mapping || load == read_on_threads)
            usleep(REST_US);
        if (load == register_mapping)
            displace_caches();
        double before = monotonic_seconds();
        load();
        CHECK(cudaStreamSynchronize(stream));
        keep(&loop, "bandwidth", gigabytes_a_second(SIZE, before));
        if (load == register_mapping)
            CHECK(cudaHostUnregister(mapping));
        if (mapping)
            munmap(mapping, SIZE);
        mapping = NULL;
    }
}

int cached_file(size_t size)
{
    char *path = format("%s/bare-loops-XXXXXX", or_else(getenv("TMPDIR"), "/var/tmp"));
    int made = mkstemp(path);
    require(made >= 0, "making a temporary file");
    unlink(path);
    for (size_t written = 0; written < size; written += CHUNK)
        require(write(made, pageable, CHUNK) == CHUNK, "writing a temporary file");
    fdatasync(made);
    return made;
}

void file_loads(void)
{
    file = cached_file(SIZE);
    time_load("mmap", "warm", copy_mapping);
    time_load("register", "warm", register_mapping);
    time_load("read-pinned", "warm", read_into_pinned);
    time_load("staged", "warm", stage_mapping);
    time_load("threads", "warm", read_on_threads);
    time_load("mmap", "cold", copy_mapping);
    close(file);
}
