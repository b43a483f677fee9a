package demo

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/engine"
	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/internal/recording"
	"zklocks/internal/search"
)

// A search looks at whole seconds, so what it sees depends on the fraction of a second at which the past ends.
func TestTheMadeUpPastHasItsIncidentsAndNoOthers(t *testing.T) {
	midnight := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	for i := range 50 {
		until := midnight.Add(time.Duration(i) * (29*time.Minute + 13*time.Second + 20*time.Millisecond))
		t.Run(until.Format("15:04:05.000"), func(t *testing.T) {
			t.Parallel()
			checkMadeUpPast(t, until)
		})
	}
}

func checkMadeUpPast(t *testing.T, until time.Time) {
	show := &Show{stage: &stage{root: embeddedRoot, containers: true}, seed: 1}
	source := show.pastUntil(until, []string{"zk1:2181"})
	backend := engine.Past{Source: recording.Recording{Sources: []recording.Source{source}}}
	window, options := past.Window{Until: until.Add(-time.Second)}, findings.Options{LongHeld: show.LongHeld()}
	result, err := search.Window(t.Context(), backend, embeddedRoot, window, options)
	require.NoError(t, err)

	var found []string
	for _, incident := range result.Incidents() {
		if cause := incident.Span; cause.Severity >= findings.Warning {
			found = append(found, fmt.Sprint(cause.Kind, " ", cause.Path))
			assert.Contains(t, cause.Host, "made-up")
		}
	}
	assert.Equal(t, []string{
		"long-held /dlock/" + stuckLock, "deadlock /dlock/accounts/credit", "lost-lock /dlock/" + frozenLock, "long-held /dlock/" + stuckLock,
	}, found)
	assert.Empty(t, result.Gaps)
}
