package monitor

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/engine"
	"zklocks/internal/past"
	"zklocks/internal/search/searchtest"
)

func TestEachFinishedPartIsSummedUpOnceNewestFirstAndWithinAShareOfTheProcessor(t *testing.T) {
	night := searchtest.New(t)
	record := func(hours int) {
		for range hours {
			night.Wait(time.Hour)
			night.StopMonitor()
			night.StartMonitor()
		}
		night.Wait(time.Minute)
	}
	var cpu time.Duration
	var done []past.Part
	s := summariser{cpu: func() time.Duration { return cpu }, roots: []*summarisedRoot{{root: searchtest.Root, source: night.Backend()}}}
	s.summarise = func(_ context.Context, parts *engine.Parts) error {
		cpu, done = cpu+time.Second, append(done, parts.All...)
		return nil
	}

	record(4)
	s.work(t.Context())
	s.work(t.Context())
	require.Len(t, done, 1)

	record(1)
	cpu += summaryShare * time.Second
	s.work(t.Context())
	require.Len(t, done, 2)

	cpu += time.Hour
	s.work(t.Context())
	s.work(t.Context())
	asRead, err := night.Backend().Parts(t.Context(), searchtest.Root, past.Window{})
	require.NoError(t, err)
	assert.Equal(t, []past.Part{asRead.All[3], asRead.All[4], asRead.All[2], asRead.All[1]}, done)
}
