package cli

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"zklocks/internal/crash"
	"zklocks/internal/pace"
)

// tuneCollector is for a command that reads a window of the past. That makes much garbage, and keeps either very little or
// thousands of rows. By default the collector would run all the time for the one, and double the memory of the other.
// So it gets more room, up to a limit. That ends if the command must keep nearly as much, as for a million nodes.
func tuneCollector(ctx context.Context) (undo func()) {
	const percent, limit, mostKept = 400, 76 << 20, 56 << 20
	ctx, cancel := context.WithCancel(ctx)
	percentBefore, limitBefore := debug.SetGCPercent(percent), debug.SetMemoryLimit(limit)
	var watching sync.WaitGroup
	watching.Go(crash.Guard(ctx, func() {
		for kept := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}; ctx.Err() == nil; pace.Sleep(ctx, 20*time.Millisecond) {
			if metrics.Read(kept); kept[0].Value.Uint64() > mostKept {
				break
			}
		}
		debug.SetGCPercent(percentBefore)
		debug.SetMemoryLimit(limitBefore)
	}))
	return func() {
		cancel()
		watching.Wait()
	}
}
