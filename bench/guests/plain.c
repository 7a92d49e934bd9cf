// guest-static [LOOP SIZE COUNT]...: a plain CUDA program for tracing.py. It prints each loop's
// time, and a checksum of the data where that ended up.
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { THREADS = 4, JOINED = 1024, CHECKED = 1 << 20, WARM_UP = 4 << 20 };

struct job {
    char *host, *device, *arrived;
    size_t size, count;
    double pinning_seconds;
};

static void check(cudaError_t error)
{
    if (error) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static struct job new_job(size_t size, size_t count, bool pinned)
{
    struct job job = {.host = pinned ? NULL : malloc(size), .size = size, .count = count};
    check(cudaMalloc((void **)&job.device, size));
    check(cudaMemset(job.device, 7, size));
    double began = now();
    if (pinned)
        check(cudaMallocHost((void **)&job.host, size));
    job.pinning_seconds = now() - began;
    for (size_t i = 0; i < size; i++)
        job.host[i] = (char)(i % 251);
    return job;
}

static void upload(const struct job *job)
{
    for (size_t i = 0; i < job->count; i++)
        check(cudaMemcpyAsync(job->device, job->host, job->size, cudaMemcpyHostToDevice, NULL));
}

static void download(struct job *job, bool fresh)
{
    for (size_t i = 0; i < job->count; i++) {
        if (fresh)
            free(job->arrived);
        job->arrived = fresh ? malloc(job->size) : job->host;
        check(cudaMemcpy(job->arrived, job->device, job->size, cudaMemcpyDeviceToHost));
    }
}

// The memset lies between the copies, and so shows whether they kept their order.
static void *round_trips(void *argument)
{
    struct job *job = argument;
    cudaStream_t stream = NULL;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (size_t i = 0; i < job->count; i++) {
        check(cudaMemcpyAsync(job->device, job->host, job->size, cudaMemcpyHostToDevice, stream));
        check(cudaMemsetAsync(job->device + i * CHECKED % job->size, (int)i, 1, stream));
        check(cudaMemcpyAsync(job->host, job->device, job->size, cudaMemcpyDeviceToHost, stream));
        check(cudaStreamSynchronize(stream));
    }
    job->arrived = job->host;
    return NULL;
}

// In pieces of another size than the loop's, so that the trace tells them apart.
static uint32_t checksum(const struct job *job, uint32_t sum)
{
    size_t piece = job->size / 2 < CHECKED ? job->size / 2 : CHECKED;
    for (size_t at = 0; !job->arrived && at < job->size; at += piece)
        check(cudaMemcpy(job->host + at, job->device + at,
                         job->size - at < piece ? job->size - at : piece, cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < job->size; i++)
        sum = sum * 31 + (uint8_t)(job->arrived ? job->arrived : job->host)[i];
    return sum;
}

static void time_loop(const char *loop, size_t size, size_t count)
{
    size_t rows = strstr(loop, "joined") ? JOINED : 1;
    size_t threads = strcmp(loop, "threads") == 0 ? THREADS : 1;
    static struct job jobs[THREADS];
    pthread_t running[THREADS];
    for (size_t i = 0; i < threads; i++)
        jobs[i] = new_job(size * rows, count / rows, rows > 1 || strstr(loop, "pinned"));
    bool downloads = strstr(loop, "download");
    if (downloads) { // so that a piece in the wrong place shows
        check(cudaMemcpy(jobs->device, jobs->host, jobs->size, cudaMemcpyHostToDevice));
        memset(jobs->host, 0, jobs->size);
    }
    check(cudaDeviceSynchronize());

    double began = now();
    if (threads > 1) {
        for (size_t i = 0; i < threads; i++)
            pthread_create(&running[i], NULL, round_trips, &jobs[i]);
        for (size_t i = 0; i < threads; i++)
            pthread_join(running[i], NULL);
    } else if (downloads) {
        download(jobs, strstr(loop, "fresh"));
    } else {
        upload(jobs);
    }
    check(cudaDeviceSynchronize());
    double seconds = now() - began;

    uint32_t sum = 0;
    for (size_t i = 0; i < threads; i++)
        sum = checksum(&jobs[i], sum);
    printf("{\"seconds\": %.9f, \"copying_seconds\": %.9f, \"checksum\": %u}\n",
           seconds + jobs->pinning_seconds, seconds, sum);
}

int main(int count, char **words)
{
    if (count % 3 != 1)
        return fputs("usage: [LOOP SIZE COUNT]...\n", stderr), 2;
    struct job first = new_job(WARM_UP, 1, false); // pays for whatever is set up once
    upload(&first);
    for (char **word = words + 1; *word; word += 3)
        time_loop(word[0], strtoul(word[1], NULL, 10), strtoul(word[2], NULL, 10));
}
