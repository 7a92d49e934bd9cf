// Someone's own experiment, whose axes have names that the harness also has uses for.
#include "experiment.h"

// So have these.
size_t median(void)
{
    return 16;
}
size_t commands = 1;

static void run(struct trial *t)
{
    size_t size = axis_size(t, "size");
    size_t pieces = axis_is(t, "device", "pieces") ? median() : commands;
    char *host = host_buffer(t, axis_choice(t, "source"), size), *device = device_buffer(t, size);
    cudaStream_t stream = trial_stream(t);

    while (trial_next(t)) {
        timer_start(t, stream);
        for (size_t at = 0; at < size; at += size / pieces)
            CUDA(t, cudaMemcpyAsync(device + at, host + at, size / pieces, cudaMemcpyHostToDevice,
                                    stream));
        timer_stop_as(t, axis_is(t, "series", "right") ? "upload" : "uplaod", stream, size);
        verify_copy(t, device, host, size);
    }
}

EXPERIMENT = {
    .name = "loader",
    .question = "How fast does a batch load?",
    .axes = {{"size", AXIS_SIZE, "1M,4M"},
             {"source", AXIS_CHOICE, "pageable,pinned", .reads = "pageable=from the heap"},
             {"device", AXIS_CHOICE, "whole,pieces"},
             {"series", AXIS_CHOICE, "right", "right,misspelt"}},
    .metrics = {{"rate", "GB/s", "upload.bytes / upload.event", .higher_is_better = true}},
    .figures = {{"loading", "Loading a batch", "rate", .x = "size", .lines = "source",
                 .panels = "device"}},
    .findings = {{FINDING_RATIO, "LoaderGain", .where = "device=whole", .of = "source=pinned",
                  .over = "source=pageable", .at = "largest size", .label = "Loader's gain",
                  .says = "A pinned batch of {size} loads {ratio} as fast"}},
    .run = run,
    .only_when_named = true,
};
