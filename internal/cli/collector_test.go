package cli

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheLimitOnMemoryEndsWhenMoreMustBeKept(t *testing.T) {
	const onlyAsk = -1
	before := debug.SetMemoryLimit(onlyAsk)
	defer tuneCollector(t.Context())()
	require.Less(t, debug.SetMemoryLimit(onlyAsk), before)
	kept := make([]byte, 64<<20)
	runtime.GC()
	require.Eventually(t, func() bool { return debug.SetMemoryLimit(onlyAsk) == before }, time.Minute, time.Millisecond)
	runtime.KeepAlive(kept)
}
