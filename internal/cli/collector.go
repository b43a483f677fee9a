package cli

import (
	"runtime"
	"runtime/debug"
)

// tuneCollector is for a command that reads a window of the past. That makes much garbage, and keeps either very little or
// thousands of rows. By default the collector would run all the time for the one, and double the memory of the other.
// With this it runs when the garbage is 16 MiB more than a third of what is kept.
//
// A search of the logs may keep a million nodes, which are too many to go over so often.
func tuneCollector(keepsEveryNode bool) (undo func()) {
	const leastGarbage = 16 << 20
	percent := 33
	if keepsEveryNode {
		percent = 100
	}
	// It counts as kept, but takes no memory, as it is never touched.
	ballast := make([]byte, leastGarbage*100/percent)
	before := debug.SetGCPercent(percent)
	return func() {
		runtime.KeepAlive(ballast)
		debug.SetGCPercent(before)
	}
}
