package profile

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Recalled is how far back a Timeline goes, at most.
const Recalled = time.Hour

const (
	keptAttempts = 40_000
	keptSteps    = 1000
)

// Step is an attempt as it was when it acquired or when it was over, at Until.
type Step struct {
	// ID rises by one with each step.
	ID int
	Attempt
}

// Over tells the step that ends an attempt from the one in which it acquires.
func (s *Step) Over() bool { return s.Lost || !s.Ended.IsZero() }

// recall keeps recent attempts by shape, so that a busy shape pushes out only its own.
type recall struct {
	steps     *[keptSteps]Step
	stepCount int
	shapes    map[string]*recalled
	kept      int
	// forgotten is the last end of an attempt whose shape was dropped whole.
	forgotten, expired time.Time
}

type recalled struct {
	shape     string
	attempts  []*Attempt
	forgotten time.Time
}

func (r *recall) addStep(a *Attempt) {
	r.stepCount++
	r.steps[r.stepCount%keptSteps] = Step{r.stepCount, *a}
}

func (r *recall) keep(a *Attempt) {
	s := r.shapes[a.Shape]
	if s == nil {
		if r.shapes == nil {
			r.shapes = map[string]*recalled{}
		}
		s = &recalled{shape: a.Shape, forgotten: r.forgotten}
		r.shapes[a.Shape] = s
	}
	s.attempts = append(s.attempts, new(*a))
	r.kept++
	if r.kept < keptAttempts {
		return
	}
	for _, s := range slices.SortedFunc(maps.Values(r.shapes), func(a, b *recalled) int {
		return cmp.Or(len(b.attempts)-len(a.attempts), a.attempts[0].Until.Compare(b.attempts[0].Until))
	}) {
		r.drop(s, (len(s.attempts)+1)/2)
		if r.kept <= keptAttempts*3/4 {
			break
		}
	}
}

func (r *recall) drop(s *recalled, n int) {
	s.forgotten, r.kept = s.attempts[n-1].Until, r.kept-n
	s.attempts = slices.Clone(s.attempts[n:])
	if len(s.attempts) == 0 {
		delete(r.shapes, s.shape)
		r.forgotten = latest(r.forgotten, s.forgotten)
	}
}

func (r *recall) expire(now time.Time) {
	if now.Sub(r.expired) < time.Minute {
		return
	}
	r.expired = now
	for _, s := range r.shapes {
		n := 0
		for n < len(s.attempts) && now.Sub(s.attempts[n].Until) > Recalled {
			n++
		}
		if n > 0 {
			r.drop(s, n)
		}
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// Feed gives the latest thousand steps, newest first.
func (p *Profiler) Feed() []Step {
	p.mu.Lock()
	defer p.mu.Unlock()
	feed := make([]Step, min(p.recall.stepCount, keptSteps))
	for i := range feed {
		feed[i] = p.recall.steps[(p.recall.stepCount-i)%keptSteps]
	}
	return feed
}

// Timeline is one lock's recent past.
type Timeline struct {
	// From is since when it has every attempt, gaps aside. It is zero if the stream has not begun.
	From, To time.Time
	// Attempts overlap that time, and are in the order in which they queued.
	Attempts []Attempt
	Gaps     []Gap
	// Figures sums up the attempts, if there are any.
	Figures Row
}

// Timeline gives the last span of the lock at path, or as much as is recalled.
func (p *Profiler) Timeline(path string, span time.Duration) Timeline {
	p.mu.Lock()
	if p.start.IsZero() {
		p.mu.Unlock()
		return Timeline{}
	}
	s := cmp.Or(p.recall.shapes[p.shapes.of(path).name], &recalled{forgotten: p.recall.forgotten})
	line := Timeline{From: latest(p.start, s.forgotten, p.now.Add(-min(span, Recalled))), To: p.now}
	for _, a := range s.attempts {
		if a.Lock == path && !a.Until.Before(line.From) {
			line.Attempts = append(line.Attempts, *a)
		}
	}
	line.Attempts, line.Gaps = p.appendOpen(line.Attempts, p.locks[path]), p.gapsSince(line.From)
	start, complete := p.start, len(line.Gaps) == 0 && p.partial == "" && len(p.missed) == 0
	p.mu.Unlock()

	slices.SortStableFunc(line.Attempts, byQueued)
	var row sums
	for i := range line.Attempts {
		row.add(&line.Attempts[i], start)
	}
	if row.attempts > 0 {
		line.Figures = row.finish(ByLock, rowKey{name: path}, complete)
	}
	return line
}
