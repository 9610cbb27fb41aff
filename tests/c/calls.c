/* Every function of the library, and every way to be refused. */

#define CALLS_DEFINE_TABLE
#include "calls.h"
#include "console.h"

#define CHECK(holds) ((holds) ? (void)0 : (failures++, print("failed: " #holds "\n")))
#define SECOND 1000000000
#define GUARD 0x5555555555555555u

static int failures;
static AdpInterpreter *adp;
static uint64_t memory[CALLS_MEMORY_WORDS + 1];
static uint32_t copy[CALLS_TABLE_WORDS + 1];
static unsigned kinds;

static void note(void *context, const AdpEvent *event) {
    AdpValue value;
    CHECK(context == &kinds && event->monitor == CALLS_MONITOR_HIGH);
    CHECK(adp_frame(adp, event->time, NULL, 0, NULL, NULL) == ADP_RESULT_BUSY);
    kinds |= 1u << event->kind;
    if (event->kind == ADP_KIND_ACTION) {
        CHECK(event->action == 7 && event->time == SECOND);
        CHECK(adp_argument(event, 0, &value) == ADP_RESULT_OK && value.integer == -3);
        CHECK(adp_argument(event, 1, &value) == ADP_RESULT_OK && value.real == 1.5);
    }
    CHECK(adp_argument(event, event->kind == ADP_KIND_ACTION ? 2 : 0, &value) == ADP_RESULT_ARGUMENT);
}

static AdpResult start_with(size_t word, uint32_t flip, size_t words) {
    for (size_t at = 0; at < CALLS_TABLE_WORDS; at++) copy[at] = calls_table[at] ^ (at == word ? flip : 0);
    return adp_start(copy, words, memory, CALLS_MEMORY_WORDS, &adp);
}

static AdpResult give(int64_t time, AdpSample sample) {
    kinds = 0;
    return adp_frame(adp, time, &sample, 1, note, &kinds);
}

int main(void) {
    const int64_t bound = 9007199254740992; /* a double cannot tell it from the next integer */
    AdpStatus status;
    int64_t deadline;

    memory[CALLS_MEMORY_WORDS] = GUARD;
    CHECK(adp_start(NULL, 9, memory, CALLS_MEMORY_WORDS, &adp) == ADP_RESULT_ARGUMENT);
    CHECK(adp_start(calls_table, CALLS_TABLE_WORDS, memory, CALLS_MEMORY_WORDS - 1, &adp) == ADP_RESULT_MEMORY);
    CHECK(start_with(0, 1, CALLS_TABLE_WORDS) == ADP_RESULT_NOT_A_TABLE);
    CHECK(start_with(1, 64, CALLS_TABLE_WORDS) == ADP_RESULT_VERSION);
    CHECK(start_with(CALLS_TABLE_WORDS - 2, 1, CALLS_TABLE_WORDS) == ADP_RESULT_DAMAGED);
    CHECK(start_with(0, 0, CALLS_TABLE_WORDS - 1) == ADP_RESULT_DAMAGED);
    CHECK(adp_frame(adp, 0, NULL, 0, NULL, NULL) == ADP_RESULT_ARGUMENT);
    CHECK(start_with(0, 0, CALLS_TABLE_WORDS + 1) == ADP_RESULT_OK);

    CHECK(adp_deadline(adp, &deadline) == ADP_RESULT_OK && deadline == ADP_NEVER);
    CHECK(adp_status(adp, CALLS_MONITOR_HIGH, &status) == ADP_RESULT_OK && status.blind && !status.has_seen);
    CHECK(give(0, (AdpSample)CALLS_SAMPLE_COUNTS(bound)) == ADP_RESULT_OK && kinds == 0);
    CHECK(adp_deadline(adp, &deadline) == ADP_RESULT_OK && deadline == SECOND);
    CHECK(give(SECOND, (AdpSample)CALLS_SAMPLE_COUNTS(bound + 1)) == ADP_RESULT_OK);
    CHECK(kinds == (1u << ADP_KIND_ALARM | 1u << ADP_KIND_ACTION));
    CHECK(adp_status(adp, CALLS_MONITOR_HIGH, &status) == ADP_RESULT_OK && status.state == ADP_STATE_CRITICAL);

    CHECK(give(0, (AdpSample)CALLS_SAMPLE_COUNTS(0)) == ADP_RESULT_TIME);
    CHECK(give(SECOND, (AdpSample){CALLS_CHANNELS, ADP_SAMPLE_KIND_REAL, {0}}) == ADP_RESULT_CHANNEL);
    CHECK(give(SECOND, (AdpSample){CALLS_CHANNEL_COUNTS, 9, {0}}) == ADP_RESULT_ARGUMENT);
    CHECK(adp_frame(adp, SECOND, NULL, 1, NULL, NULL) == ADP_RESULT_ARGUMENT);
    CHECK(adp_order(adp, SECOND, CALLS_MONITORS, ADP_ORDER_RESET, NULL, NULL) == ADP_RESULT_MONITOR);
    CHECK(adp_order(adp, SECOND, CALLS_MONITOR_HIGH, 9, NULL, NULL) == ADP_RESULT_ARGUMENT);
    CHECK(adp_status(adp, CALLS_MONITORS, &status) == ADP_RESULT_MONITOR);
    CHECK(adp_deadline(adp, NULL) == ADP_RESULT_ARGUMENT);

    CHECK(give(SECOND + 1, (AdpSample){CALLS_CHANNEL_COUNTS, ADP_SAMPLE_KIND_INVALID, {0}}) == ADP_RESULT_OK);
    CHECK(kinds == 1u << ADP_KIND_BLIND);
    CHECK(adp_order(adp, SECOND + 2, CALLS_MONITOR_HIGH, ADP_ORDER_DISABLE, note, &kinds) == ADP_RESULT_OK);
    CHECK(adp_frame(adp, SECOND + 2, NULL, 0, note, &kinds) == ADP_RESULT_OK && kinds >> ADP_KIND_DISABLED & 1);
    CHECK(adp_status(adp, CALLS_MONITOR_HIGH, &status) == ADP_RESULT_OK && status.disabled);
    CHECK(memory[CALLS_MEMORY_WORDS] == GUARD);
    return failures;
}
