/* The input is a snapshot and then rows, each after its size. They skip the checksums, which would
 * stop nearly every input at the door. */
#include "proto/base/error.h"
#include "store/format/row.h"
#include "store/format/snapshot.h"
#include "tests/fuzz/fuzzer.h"

/* Whatever the writer accepts, the reader must give back. */
static void write_again(replay_state *writer, replay_state *reader, const store_tick *tick,
                        bool *in_step)
{
    row_coder out = {0}, in = {0};
    store_tick read = {.outcome.hash = tick->outcome.hash};
    *in_step = row_write(&out, writer, tick, (store_workers){0}) == FAULT_NONE;
    if (*in_step) {
        CHECK(row_read(&in, reader, stream_written(&out.row), &read) == FAULT_NONE);
        CHECK(replay_compute_hash(reader) == replay_compute_hash(writer));
        CHECK(read.outcome.moved.count == tick->outcome.moved.count);
    }
    row_coder_free(&out);
    row_coder_free(&in);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { FUZZED, WRITER, READER, STATES };
    stream input = stream_reading((store_bytes){data, size}, NULL);
    store_bytes snapshot = code_bytes(&input, (store_bytes){0});
    replay_state states[STATES];
    bool sound = true;
    for (int i = 0; i < STATES; i++) {
        states[i] = replay_state_empty();
        sound = sound && snapshot_read(snapshot, &states[i]) == FAULT_NONE;
    }

    row_coder coder = {0};
    while (sound && input.at < input.size) {
        store_tick tick = {0};
        store_bytes row = code_bytes(&input, (store_bytes){0});
        sound = row_read(&coder, &states[FUZZED], row, &tick) == FAULT_NONE;
        if (sound)
            write_again(&states[WRITER], &states[READER], &tick, &sound);
    }
    row_coder_free(&coder);
    for (int i = 0; i < STATES; i++)
        replay_state_clear(&states[i]);
    return 0;
}
