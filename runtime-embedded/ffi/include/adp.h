/* The ADP interpreter for C. Made from the Rust source by build.rs; docs/embedding.md has the guide. */

#ifndef ADP_H
#define ADP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The words of memory that an interpreter needs besides its policy's state.
#define ADP_OWN_WORDS 24

// The deadline that never comes.
#define ADP_NEVER 9223372036854775807

// How a call ended. After an error, nothing has changed.
enum AdpResult
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    ADP_RESULT_OK,
    // A pointer is null or misaligned, or a sample's kind or an order is not one of those listed.
    ADP_RESULT_ARGUMENT,
    // The words do not start as a table does.
    ADP_RESULT_NOT_A_TABLE,
    // The table is in another version of the format.
    ADP_RESULT_VERSION,
    // The table is cut short, or its checksum is wrong.
    ADP_RESULT_DAMAGED,
    // A record makes no sense, or needs a feature that the library was built without.
    ADP_RESULT_MALFORMED,
    // The memory is too small for the table.
    ADP_RESULT_MEMORY,
    // The time is before that of the last call, or is `ADP_NEVER`.
    ADP_RESULT_TIME,
    // The table has no such channel.
    ADP_RESULT_CHANNEL,
    // The table has no such monitor.
    ADP_RESULT_MONITOR,
    // The call came from within the interpreter's own callback.
    ADP_RESULT_BUSY,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum AdpResult AdpResult;
#else
typedef uint8_t AdpResult;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an event reports. Only `ADP_KIND_ACTION` asks for anything to be done.
enum AdpKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    ADP_KIND_ENABLED,
    ADP_KIND_DISABLED,
    ADP_KIND_RESET,
    ADP_KIND_INHIBITED,
    ADP_KIND_UNINHIBITED,
    ADP_KIND_BLIND,
    ADP_KIND_SIGHTED,
    ADP_KIND_ALARM,
    ADP_KIND_ACTION,
    ADP_KIND_WITHHELD,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum AdpKind AdpKind;
#else
typedef uint8_t AdpKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A monitor's highest raised severity.
enum AdpState
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    ADP_STATE_NOMINAL,
    ADP_STATE_WATCH,
    ADP_STATE_WARNING,
    ADP_STATE_DISTRESS,
    ADP_STATE_CRITICAL,
    ADP_STATE_SEVERE,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum AdpState AdpState;
#else
typedef uint8_t AdpState;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why an action is withheld.
enum AdpReason
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    ADP_REASON_NONE,
    ADP_REASON_GUARD,
    ADP_REASON_COOLDOWN,
    ADP_REASON_INHIBITED,
    ADP_REASON_DISABLED,
    ADP_REASON_BUDGET,
    ADP_REASON_IRREVERSIBLE,
    ADP_REASON_CONFLICT,
    ADP_REASON_SHADOW,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum AdpReason AdpReason;
#else
typedef uint8_t AdpReason;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// An operator's order to a monitor.
enum AdpOrder
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    ADP_ORDER_ENABLE,
    ADP_ORDER_DISABLE,
    // Release the latched severities that are not reached.
    ADP_ORDER_RESET,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum AdpOrder AdpOrder;
#else
typedef uint8_t AdpOrder;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which member of a sample's value is set. `adpc header` gives each channel's.
enum AdpSampleKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Neither: the sample arrived but cannot be believed, and makes its channel unknown. So does a NaN.
    ADP_SAMPLE_KIND_INVALID,
    ADP_SAMPLE_KIND_REAL,
    ADP_SAMPLE_KIND_INTEGER,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum AdpSampleKind AdpSampleKind;
#else
typedef uint8_t AdpSampleKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A running table. It lives in the memory that `adp_start` was given. One thread may use it at a time.
typedef struct AdpInterpreter AdpInterpreter;

// A number, read as its channel or parameter declares.
typedef union AdpValue {
    // A quantity in its declared unit, an enum's number, or 0 or 1 for a `bool`.
    double real;
    // An `int`, or the counts of a channel with a `raw` integer type.
    int64_t integer;
} AdpValue;

// One sample of a frame.
typedef struct AdpSample {
    uint32_t channel;
    // An `AdpSampleKind`.
    uint32_t kind;
    union AdpValue value;
} AdpSample;

// A change of one monitor. It lasts until the callback returns. Members that its kind does not use are zero.
typedef struct AdpEvent {
    // In nanoseconds.
    int64_t time;
    // The `id` of the action to take.
    uint32_t action;
    uint16_t monitor;
    // Of an action, taken or withheld: which of the monitor's responses it is, as written.
    uint16_t response;
    AdpKind kind;
    // Of an alarm: the states before and after.
    AdpState from;
    AdpState to;
    AdpReason reason;
} AdpEvent;

// Gets each event, in order, with the `context` of the call that caused it.
typedef void (*AdpCallback)(void *context, const struct AdpEvent *event);

// Where a monitor stands. Nominal is good news only if it is neither blind, inhibited nor disabled.
typedef struct AdpStatus {
    AdpState state;
    bool blind;
    // Whether it has ever been able to tell.
    bool has_seen;
    bool inhibited;
    bool disabled;
} AdpStatus;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Verifies the table at the start of `words`, and starts it in `memory`, which needs `ADP_OWN_WORDS` words more than
// the table's state. Whatever follows the table is ignored.
//
// # Safety
// Both arrays are as long as stated. While the interpreter is in use, they stay where they are and nothing else
// writes to them.
AdpResult adp_start(const uint32_t *words,
                    size_t word_count,
                    uint64_t *memory,
                    size_t memory_words,
                    struct AdpInterpreter **interpreter);

// Takes every deadline before `time`, in nanoseconds, and then the frame. A frame without samples only moves time on.
// The table does not hold its channels' types: each sample must be of its channel's kind, and fit its `raw` type.
//
// # Safety
// `interpreter` is from `adp_start`, and `samples` has `count` elements.
AdpResult adp_frame(struct AdpInterpreter *interpreter,
                    int64_t time,
                    const struct AdpSample *samples,
                    size_t count,
                    AdpCallback callback,
                    void *context);

// Takes every deadline before `time`, and has the step at `time` carry out an `AdpOrder`. To take that step at once,
// give an empty frame.
//
// # Safety
// `interpreter` is from `adp_start`.
AdpResult adp_order(struct AdpInterpreter *interpreter,
                    int64_t time,
                    uint32_t monitor,
                    uint32_t order,
                    AdpCallback callback,
                    void *context);

// Gives the next time at which something can happen without a sample, or `ADP_NEVER`. An empty frame is due then.
//
// # Safety
// `interpreter` is from `adp_start`.
AdpResult adp_deadline(const struct AdpInterpreter *interpreter, int64_t *deadline);

// Gives where a monitor stands.
//
// # Safety
// `interpreter` is from `adp_start`.
AdpResult adp_status(const struct AdpInterpreter *interpreter, uint32_t monitor, struct AdpStatus *status);

// Gives an argument of the action to take, counting from 0. `ADP_RESULT_ARGUMENT` if there is no such argument.
//
// # Safety
// `event` is the very pointer that the running callback was given, not a copy of what it points to.
AdpResult adp_argument(const struct AdpEvent *event, size_t index, union AdpValue *value);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ADP_H */
