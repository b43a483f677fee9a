package profile

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAHistogramGivesEachRankToWithinItsAccuracy(t *testing.T) {
	require.InEpsilon(t, math.Log((1+accuracy)/(1-accuracy)), binWidth, 1e-12)
	require.Less(t, binOf(math.MaxInt64), lastBin)
	random := rand.New(rand.NewPCG(1, 2))
	var h histogram
	samples := make([]time.Duration, 3000)
	for i := range samples {
		samples[i] = time.Duration(random.Int64N(1<<random.IntN(50))) * time.Microsecond
		h.add(binOf(samples[i]), 1)
	}
	slices.Sort(samples)
	for rank, want := range samples {
		require.InDelta(t, want, h.atRank(int64(rank)), accuracy*float64(want)+1)
	}
}

func TestAHistogramCountsPastFourBillion(t *testing.T) {
	var h histogram
	for range 3 {
		h.add(binOf(time.Millisecond), 3e9)
	}
	h.add(binOf(time.Second), 1)
	assert.InEpsilon(t, time.Millisecond, h.atRank(9e9-1), accuracy)
	assert.InEpsilon(t, time.Second, h.atRank(9e9), accuracy)
}
