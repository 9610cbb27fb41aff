// Usage: driver COLUMNS. Steps Copilot's monitor through the frames once, and prints the seconds and the events.
// glue.h has CHANNELS, its inputs, its triggers and load(). The monitor is included so that all of it can be inlined.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long events;
#include "glue.h"
#include "monitor.c"

int main(int count, char **arguments) {
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    if (!file || fseek(file, 0, SEEK_END)) return 1;
    size_t frames = ftell(file) / sizeof(double) / CHANNELS;
    double *rows = malloc(frames * CHANNELS * sizeof(double)), *column = malloc(frames * sizeof(double));
    rewind(file);
    for (size_t c = 0; c < CHANNELS; c++) {
        if (!rows || !column || fread(column, sizeof(double), frames, file) != frames) return 1;
        for (size_t frame = 0; frame < frames; frame++) rows[frame * CHANNELS + c] = column[frame];
    }

    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (size_t frame = 0; frame < frames; frame++) {
        load(rows + frame * CHANNELS);
        step();
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("{\"seconds\": %.9f, \"events\": %ld}\n", end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9, events);
    return 0;
}
