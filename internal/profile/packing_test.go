package profile

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestADistributionIsStoredWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, samples := range []int{0, 1, fewSamples, fewSamples + 1, 5000} {
		var d, back distribution
		for range samples {
			unit := []time.Duration{0, 1, time.Microsecond, time.Millisecond}[random.IntN(4)]
			d.add(time.Duration(random.IntN(9000))*unit, true)
		}
		d.add(math.MaxInt64, samples > fewSamples)
		var data packer
		d.pack(&data, &data, false)
		readBack := func(data []byte) error {
			u := unpacker{rest: data}
			back = distribution{}
			back.mergePacked(&u, &u, false)
			return u.done()
		}
		if err := readBack(data); err != nil || back.spread() != d.spread() {
			t.Fatalf("%d samples: got %+v, %v; want %+v", samples, back.spread(), err, d.spread())
		}
		for i := range data {
			if readBack(data[:i]) == nil {
				t.Fatalf("%d samples: took the first %d bytes of %d", samples, i, len(data))
			}
			was := data[i]
			data[i] = byte(random.Uint32())
			if readBack(data) == nil {
				if s := back.spread(); s.P50 < 0 || s.P99 > s.Max {
					t.Fatalf("%d samples: damage at %d gave %+v", samples, i, s)
				}
			}
			data[i] = was
		}
	}
}

func FuzzPackedMinutes(f *testing.F) {
	minutes := []minute{{at: 5, attempts: 2, lock: "/a", work: work{2, time.Second}, hosts: [hostsKept]hostWork{{work{1, time.Second}, "web", 7}}}}
	whole := packMinutes(minutes)
	var read []minute
	for m := range whole.all {
		read = append(read, *m)
	}
	require.Equal(f, minutes, read)
	f.Add(whole.Numbers)
	f.Fuzz(func(t *testing.T, numbers []byte) {
		packed := packedMinutes{numbers, whole.Names, whole.Sessions}
		for m := range packed.all {
			require.GreaterOrEqual(t, min(m.waiting, m.held, m.inInner), time.Duration(0))
		}
	})
}

func FuzzPackedHolds(f *testing.F) {
	p := New(Options{})
	for _, holds := range []int{3, 500} {
		history := new(holdHistory)
		for i := range holds {
			history.add(time.Duration(i) * time.Millisecond)
		}
		p.shapes.of(strings.Repeat("/a", holds)).holds = history
	}
	whole := p.packHolds(func(*shape) bool { return true })
	f.Add(whole[countColumn], whole[timeColumn], whole[sampleColumn], whole[textColumn])
	f.Fuzz(func(t *testing.T, counts, times, samples, texts []byte) {
		m := NewMemory()
		packed := packedHolds{countColumn: counts, timeColumn: times, sampleColumn: samples, textColumn: texts}
		packed.addTo(m.historyOf)
		for _, history := range m.holds {
			require.GreaterOrEqual(t, history.usual(), time.Duration(0))
		}
	})
}
