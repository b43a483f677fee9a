package search

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/engine"
	"zklocks/internal/profile"
)

func TestLooksGoOnUntilTheySeeTheContentionOfTheOutline(t *testing.T) {
	start, shapes := time.Unix(1e9, 0), []string{"/a"}
	outline := engine.Outline{Profile: profile.Outline{From: start, To: start.Add(time.Hour)}}
	outline.Contention = []engine.Contended{{At: start.Add(time.Minute), Shapes: shapes}}
	looksUntil := func(seenFrom time.Duration) (looks int, last time.Duration) {
		var c contentionSchedule
		marks := c.addPart(&engine.SkimmedPart{Outline: &outline}, true)
		require.NotEmpty(t, marks)
		for at, more := marks[len(marks)-1], true; more; at, more = c.lookAgain() {
			var seen []string
			if looks, last = looks+1, at.Time().Sub(start); last >= seenFrom {
				seen = shapes
			}
			c.noteLook(at.Time(), seen)
		}
		return looks, last
	}
	looks, _ := looksUntil(time.Minute)
	assert.Equal(t, 1, looks)
	_, last := looksUntil(4 * time.Minute)
	assert.InDelta(t, 4*time.Minute, last, float64(time.Minute))
	looks, _ = looksUntil(7 * 24 * time.Hour)
	assert.Less(t, looks, 50, "if they differ for good")
}
