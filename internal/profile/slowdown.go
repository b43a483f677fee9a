package profile

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"zklocks/internal/znode"
)

const (
	// A slowdown has slowFactor times the usual load, and at least the least load, in each of slowMinutes.
	slowMinutes, slowFactor   = 3, 4
	leastWaiting, leastGaveUp = 10 * time.Second, 5
	// longestSlowdown is the minutes after which it has become the usual.
	longestSlowdown = 120
	// usualMinutes is how many minutes of use it takes to know the usual. Unless holds have grown, they must
	// also reach over usualSpanForCrowd, as an hourly job brings more clients too.
	usualMinutes, usualSpanForCrowd = 10, 65
	// The holds of a host have grown at hostGrowth times their usual mean, and those of a shape at shapeGrowth.
	hostGrowth, shapeGrowth = 3, 2
	// explainedMinutes is how many of a slowdown's last minutes its figures are of.
	explainedMinutes = 10
)

// LeastForSlowdown is the shortest stream in which one can be found.
const LeastForSlowdown = (usualMinutes + slowMinutes) * time.Minute

// Slowdown is a shape whose waiting or giving up has been several times its usual for some minutes.
type Slowdown struct {
	// Lock is the one with the longest wait lately.
	Shape, Lock string
	// Since is when it began. Its usual is of the time from UsualFrom until then.
	Since, UsualFrom time.Time
	Now, Usual       Rates
	// WaitingGrew is false if only the giving up did.
	WaitingGrew bool
	// HoldsGrew is false if it is the clients that have become more.
	HoldsGrew bool
	// Culprit, unless it is nil, has most of the growth of the holds.
	Culprit *SlowHost
	// Inner is the shape at which the holders' sessions spend most of their holds, or "". Threads share a session, so it is an inference.
	Inner string
}

// Rates are those of an average minute of use.
type Rates struct {
	Waiting          time.Duration
	Attempts, GaveUp float64
	// Hold is the mean.
	Hold time.Duration
}

// SlowHost is a host whose holds have grown. Host is "" if only the session is known.
type SlowHost struct {
	Host            string
	Session         znode.SessionID
	Hold, UsualHold time.Duration
}

// Stretch is a piece of the past.
type Stretch struct{ Since, Until time.Time }

// EarlierDays are the hours around its beginning, a day and a week before. Tallies of those may show that it is a habit.
func (s *Slowdown) EarlierDays() (stretches []Stretch) {
	for _, ago := range []time.Duration{24 * time.Hour, 7 * 24 * time.Hour} {
		hour := s.Since.Truncate(time.Hour).Add(-ago)
		stretches = append(stretches, Stretch{hour.Add(-time.Hour), hour.Add(2 * time.Hour)})
	}
	return stretches
}

// Tallies are of streams of one namespace, which may overlap.
type Tallies []Tally

// Slowdowns judges the whole minutes before now, and gives the oldest slowdown first.
// loaded reports that some shape has load enough for one, so that more of the past may change the answer.
func (all Tallies) Slowdowns(now time.Time) (found []Slowdown, loaded bool) {
	for _, shape := range all.loadedShapes(minuteOf(now), minuteOf(now)) {
		s, isLoaded := all.slowdown(shape, all.minutes(shape, minuteOf(now)-talliedMinutes, minuteOf(now)), minuteOf(now))
		if loaded = loaded || isLoaded; s != nil {
			found = append(found, *s)
		}
	}
	slices.SortStableFunc(found, func(a, b Slowdown) int { return a.Since.Compare(b.Since) })
	return found, loaded
}

// SlowMinutes gives the beginning of each minute of a stretch for which Slowdowns would find some, in order.
func (all Tallies) SlowMinutes(stretch Stretch) (slow []Second) {
	first, last := minuteOf(stretch.Since), minuteOf(stretch.Until)
	for _, shape := range all.loadedShapes(first, last) {
		minutes := all.minutes(shape, first-talliedMinutes, last)
		for oldest, end, now := 0, 0, first; now <= last && oldest < len(minutes); now++ {
			for end < len(minutes) && minutes[end].at < now {
				end++
			}
			for oldest < end && minutes[oldest].at < now-talliedMinutes {
				oldest++
			}
			if s, _ := all.slowdown(shape, minutes[oldest:end], now); s != nil {
				slow = append(slow, Second(now*60))
			}
		}
	}
	slices.Sort(slow)
	return slices.Compact(slow)
}

// slowdown takes the minutes of a shape before now. It returns nil if there is none.
func (all Tallies) slowdown(shape string, minutes []*minute, now int64) (_ *Slowdown, loaded bool) {
	lately, ok := loadLately(minutes, now)
	if !ok || !lately.exceeds(load{}) {
		return nil, false
	}
	s, ok := findSlowdown(minutes, lately)
	if !ok || !lately.exceeds(all.peak(shape, s.EarlierDays())) {
		return nil, true
	}
	s.Shape = shape
	return new(s), true
}

func (l load) exceeds(usual load) bool {
	return l.waitingExceeds(usual) || l.gaveUp >= leastGaveUp && l.gaveUp/slowFactor >= usual.gaveUp
}

func (l load) waitingExceeds(usual load) bool {
	return l.waiting >= leastWaiting && l.waiting/slowFactor >= usual.waiting
}

// loadedShapes saves joining the minutes of those at which hardly anybody had waited just before any minute from first to last.
func (all Tallies) loadedShapes(first, last int64) (shapes []string) {
	isLoaded := func(m minute) bool { return m.at >= first-explainedMinutes && m.exceeds(load{}) }
	for _, tally := range all {
		for name, t := range tally.shapes {
			if isLoaded(t.open) || slices.ContainsFunc(t.between(first-explainedMinutes, last), isLoaded) {
				shapes = append(shapes, name)
			}
		}
	}
	slices.Sort(shapes)
	return slices.Compact(shapes)
}

// between gives the closed minutes from first up to, but not with, end.
func (t *talliedShape) between(first, end int64) []minute {
	before := func(at int64) int {
		return sort.Search(len(t.minutes), func(i int) bool { return t.minutes[i].at >= at })
	}
	return t.minutes[before(first):before(end)]
}

// minutes joins those of a shape from first up to end. Of a minute that two streams have, it takes the fuller.
func (all Tallies) minutes(shape string, first, end int64) (joined []*minute) {
	for _, tally := range all {
		t := tally.shapes[shape]
		closed := t.between(first, end)
		for i := range closed {
			joined = append(joined, &closed[i])
		}
		if open := t.open; open.at >= first && open.at < end && (open.attempts > 0 || open.hung) {
			joined = append(joined, &open)
		}
	}
	slices.SortStableFunc(joined, func(a, b *minute) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(b.attempts, a.attempts)) })
	return slices.CompactFunc(joined, func(a, b *minute) bool { return a.at == b.at })
}

func (all Tallies) peak(shape string, stretches []Stretch) (highest load) {
	for _, tally := range all {
		for _, p := range tally.shapes[shape].peaks {
			at := time.Unix(p.hour*3600, 0)
			if slices.ContainsFunc(stretches, func(s Stretch) bool { return !at.Before(s.Since) && at.Before(s.Until) }) {
				highest = highest.higher(p.load)
			}
		}
	}
	return highest
}

// lastingLoad is the load that each of the last slowMinutes had, if no hang explains one of them.
func lastingLoad(minutes []minute) load {
	if len(minutes) < slowMinutes {
		return load{}
	}
	last := minutes[len(minutes)-slowMinutes:]
	lasting := last[0].load
	for i := range last {
		if last[i].hung {
			return load{}
		}
		lasting = lasting.lower(last[i].load)
	}
	return lasting
}

// loadLately is the load that each of the last slowMinutes had. It looks past a short hang, but not past an idle minute.
func loadLately(minutes []*minute, now int64) (lately load, ok bool) {
	counted, next := 0, now
	for i, m := range slices.Backward(minutes) {
		if i == len(minutes)-1 && m.at == now-2 { // the stream, or its clock, may be a little behind
			next--
		}
		if next--; m.at != next || now-m.at > 2*slowMinutes {
			break
		}
		if m.hung {
			continue
		}
		if counted == 0 {
			lately = m.load
		}
		lately = lately.lower(m.load)
		if counted++; counted == slowMinutes {
			return lately, true
		}
	}
	return load{}, false
}

// findSlowdown looks for the earliest minute from which most have far more load than any that lasted before it.
// So the usual takes in periodic jobs and bursts, and none of the slowdown itself.
func findSlowdown(minutes []*minute, lately load) (Slowdown, bool) {
	isHung := func(m *minute) bool { return m.hung }
	if slices.ContainsFunc(minutes, isHung) {
		minutes = slices.DeleteFunc(slices.Clone(minutes), isHung)
	}
	last := minutes[len(minutes)-1]
	var usual load
	for start := slowMinutes; start <= len(minutes)-slowMinutes; start++ {
		lasting := minutes[start-1].load
		for _, m := range minutes[start-slowMinutes : start] {
			lasting = lasting.lower(m.load)
		}
		if usual = usual.higher(lasting); !lately.exceeds(usual) {
			break
		}
		before, since := minutes[:start], minutes[start:]
		if start < usualMinutes || last.at-since[0].at >= longestSlowdown || !isSlowThroughout(since, usual) {
			continue
		}
		s := explain(before, since)
		s.WaitingGrew = lately.waitingExceeds(usual)
		return s, s.HoldsGrew || since[0].at-before[0].at >= usualSpanForCrowd
	}
	return Slowdown{}, false
}

// isSlowThroughout lets a quarter of the minutes be better, but not the first.
func isSlowThroughout(minutes []*minute, usual load) bool {
	slow := int64(0)
	for _, m := range minutes {
		if m.exceeds(usual) {
			slow++
		}
	}
	return minutes[0].exceeds(usual) && slow*4 >= int64(len(minutes))*3
}

func explain(before, since []*minute) Slowdown {
	s := Slowdown{Since: time.Unix(since[0].at*60, 0), UsualFrom: time.Unix(before[0].at*60, 0)}
	lately := since[max(0, len(since)-explainedMinutes):]
	last := lately[len(lately)-1]
	s.Lock, s.Now, s.Usual = last.lock, ratesOf(lately), ratesOf(before)
	s.Culprit = slowHost(before, lately)
	s.HoldsGrew = s.Culprit != nil || s.Now.Hold/shapeGrowth >= s.Usual.Hold
	inner := slices.MaxFunc(lately, func(a, b *minute) int { return cmp.Compare(a.inInner, b.inInner) }).inner
	var sum minute
	for _, m := range lately {
		sum.work = sum.plus(m.work)
		if m.inner == inner {
			sum.inInner += m.inInner
		}
	}
	if sum.spentInInner() {
		s.Inner = inner
	}
	return s
}

func ratesOf(minutes []*minute) (rates Rates) {
	for _, m := range minutes {
		rates.Waiting += m.waiting / time.Duration(len(minutes))
		rates.Attempts += float64(m.attempts) / float64(len(minutes))
		rates.GaveUp += float64(m.gaveUp) / float64(len(minutes))
	}
	rates.Hold = workOf(minutes).mean()
	return rates
}

func workOf(minutes []*minute) (sum work) {
	for _, m := range minutes {
		sum = sum.plus(m.work)
	}
	return sum
}

// workOfHost is of those minutes in which it was among the hosts that held longest. It has the latest session.
func workOfHost(minutes []*minute, host *hostWork) (sum hostWork, inMinutes int) {
	for _, m := range minutes {
		for _, h := range m.hosts {
			if h.holds > 0 && h.isOf(host.host, host.session) {
				sum, inMinutes = hostWork{sum.plus(h.work), h.host, h.session}, inMinutes+1
			}
		}
	}
	return sum, inMinutes
}

// slowHost finds the host whose holds have grown, if they have grown far more than those of the others.
func slowHost(before, lately []*minute) *SlowHost {
	usual, all := workOf(before).mean(), workOf(lately)
	var culprit *SlowHost
	var most float64
	for _, m := range lately[len(lately)-slowMinutes:] {
		for _, h := range m.hosts {
			now, inMinutes := workOfHost(lately, &h)
			if inMinutes*2 <= len(lately) || h.host == "" && h.session == 0 {
				continue
			}
			own := usual // for a host that is new, or that had little of the work
			if earlier, inMinutes := workOfHost(before, &h); inMinutes >= slowMinutes {
				own = earlier.mean()
			}
			others := work{all.holds - now.holds, all.held - now.held}
			growth, othersGrowth := float64(now.mean())/float64(own), float64(others.mean())/float64(usual)
			if growth >= hostGrowth*max(1, othersGrowth) && growth > most {
				culprit, most = &SlowHost{now.host, now.session, now.mean(), own}, growth
			}
		}
	}
	return culprit
}
