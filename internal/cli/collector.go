package cli

import (
	"runtime"
	"runtime/debug"
)

// tuneCollectorForWindow is for a command that reads a window of the past. That makes much garbage, and keeps either very
// little or thousands of rows. By default the collector would run all the time for the one, and double the memory of the other.
// With this it runs when the garbage is two fifths of what is kept, and 16 MiB more.
func tuneCollectorForWindow() (undo func()) {
	const percent, leastGarbage = 40, 16 << 20
	// It counts as kept, but takes no memory, as it is never touched.
	ballast := make([]byte, leastGarbage*100/percent)
	before := debug.SetGCPercent(percent)
	return func() {
		runtime.KeepAlive(ballast)
		debug.SetGCPercent(before)
	}
}
