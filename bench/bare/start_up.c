// Why does a file load more slowly than a pinned buffer uploads? This adds the differences one at a
// time: staging, helper threads that have gone to sleep, and pages that are not mapped yet.
#include "bare.h"

#include "staged_copy.h"

#include <sys/mman.h>
#include <unistd.h>

enum { SAMPLES = 21 };

static void stage(const char *source, size_t size)
{
    CHECK(staged_copy(tuned_stager(), device, source, size, UP, stream));
}

static void time_uploads(int file, size_t size)
{
    for (struct loop loop = {format("%s upload, us", size_label(size)), 1, SAMPLES};
         again(&loop);) {
        double before = monotonic_seconds();
        CHECK(cudaMemcpyAsync(device, pinned, size, UP, stream));
        CHECK(cudaStreamSynchronize(stream));
        keep(&loop, "pinned", microseconds_since(before));

        stage(pageable, LARGEST); // This also leaves the start of the buffer out of the cache.
        before = monotonic_seconds();
        stage(pageable, size);
        keep(&loop, "staged", microseconds_since(before));

        stage(pageable, LARGEST);
        usleep(REST_US);
        before = monotonic_seconds();
        stage(pageable, size);
        keep(&loop, "staged after a rest", microseconds_since(before));

        usleep(REST_US);
        before = monotonic_seconds();
        char *mapping = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
        require(mapping != MAP_FAILED, "mmap");
        stage(mapping, size);
        keep(&loop, "a file after a rest", microseconds_since(before));
        munmap(mapping, size);
    }
}

void staging_start_up(void)
{
    int file = cached_file(LARGEST);
    for (size_t size = LARGEST / 4; size <= LARGEST; size *= 2)
        time_uploads(file, size);
    close(file);
}
