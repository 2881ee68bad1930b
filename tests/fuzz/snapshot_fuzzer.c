/* The input is a snapshot. One that is accepted must survive being written and read again. */
#include "proto/base/error.h"
#include "store/format/snapshot.h"
#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    replay_state state = replay_state_empty();
    if (snapshot_read((store_bytes){data, size}, &state) == FAULT_NONE) {
        uint64_t hash = replay_compute_hash(&state);
        stream again = {0};
        snapshot_write(&again, &state);
        CHECK(again.fault == FAULT_NONE);
        CHECK(snapshot_read(stream_written(&again), &state) == FAULT_NONE);
        CHECK(replay_compute_hash(&state) == hash);
        stream_free(&again);
    }
    replay_state_clear(&state);
    return 0;
}
