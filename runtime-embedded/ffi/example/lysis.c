/* Replays a recording through policies/lysis_motor.adp and prints its events. It needs no C library. */

#define LYSIS_DEFINE_TABLE
#include "lysis.h" /* adpc header policies/lysis_motor.adp --prefix lysis */
#include "console.h"

static const struct Row {
    int64_t milliseconds;
    size_t count;
    AdpSample samples[LYSIS_CHANNELS];
} recording[] = {
#include "recording.inc"
};

static uint64_t memory[LYSIS_MEMORY_WORDS];

static void print_event(void *context, const AdpEvent *event) {
    static const char *const monitors[] = LYSIS_MONITOR_NAMES;
    static const char *const states[] = {"nominal", "watch", "warning", "distress", "critical", "severe"};
    AdpValue rail;
    (void)context;

    print_number((uint32_t)(event->time / 1000000));
    print(" ");
    print(monitors[event->monitor]);
    if (event->kind == ADP_KIND_ALARM) {
        print(" alarm ");
        print(states[event->from]);
        print(" ");
        print(states[event->to]);
    } else if (event->kind == ADP_KIND_ACTION && event->action == LYSIS_ACTION_CUT_POWER &&
               adp_argument(event, 0, &rail) == ADP_RESULT_OK) {
        print(" action cut_power ");
        print_number((uint32_t)rail.integer);
    } else if (event->kind == ADP_KIND_ACTION && event->action == LYSIS_ACTION_ENTER_SAFE_MODE) {
        print(" action enter_safe_mode");
    } else {
        print(event->kind == ADP_KIND_BLIND ? " blind" : event->kind == ADP_KIND_SIGHTED ? " sighted" : " other");
    }
    print("\n");
}

int main(void) {
    AdpInterpreter *adp;
    AdpResult result = adp_start(lysis_table, LYSIS_TABLE_WORDS, memory, LYSIS_MEMORY_WORDS, &adp);
    const struct Row *row = recording, *end = recording + sizeof recording / sizeof *recording;

    for (; row < end && result == ADP_RESULT_OK; row++) {
        result = adp_frame(adp, row->milliseconds * 1000000, row->samples, row->count, print_event, NULL);
    }
    return result;
}
