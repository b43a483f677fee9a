package profile

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"zklocks/internal/recipe"
	"zklocks/internal/spare"
	"zklocks/internal/znode"
)

// Options say what a Profiler keeps. The zero value keeps only the open attempts.
type Options struct {
	// By are the groupings that Report can give.
	By []Grouping
	// Window makes reports cover only about that much of the recent past.
	Window time.Duration
	// HeaviestOnly keeps far fewer rows, for a caller that wants only those with much waiting, and not who caused it.
	HeaviestOnly bool
	// Recall keeps recent attempts for Timeline and Feed.
	Recall bool
	// Holds keeps what Profiler.Holds and Profiler.Tally need.
	Holds bool
	// Outline keeps what Profiler.Outline needs. It needs Holds, a Window and ByShape first.
	Outline bool
	// Earlier is what the parts before this stream have shown. It needs Holds.
	Earlier *Memory
	// OpenShapesOnly leaves out of Profiler.Holds the shapes that have no attempt open. It is for a stream that keeps step with a tree.
	OpenShapesOnly bool
	// KeptOnly gives attempts only what recipe.Kept allows of their owners, for an output that is stored or sent on.
	KeptOnly bool
	// AfterCut is set for a part of a window but the first. It is the time from the end of one part to the start of the next.
	AfterCut time.Duration
	// From is when counting starts, if not with the stream. Earlier events only date the attempts that are open then.
	From time.Time

	Setup recipe.Setup
	// Takes narrows it to some locks.
	Takes func(path string) bool
	// Host gives the host from which a server sees a session connect, or "". It is nil for the logs.
	Host func(znode.SessionID) string
	// SessionGone is asked, when a watch sees a node go, whether its session is proven to have ended.
	SessionGone func(znode.SessionID) bool
	// Releases gives the lock nodes that zklocks deleted from a time on. It is asked once, so it is for a stream of the past.
	Releases func(since time.Time) []znode.Release
	Observer Observer
}

// Observer is told of what happens, on the goroutine that calls Apply. Its
// functions may be nil, and must not call the Profiler or keep the Attempt.
type Observer struct {
	// Acquired is not called for an attempt that already held when the window began.
	Acquired, Ended func(*Attempt)
	// Gap is called as one begins.
	Gap func(Gap)
	// Missed is called with each new shortfall that a parent's counter shows. first says that the parent had none before.
	Missed func(missed Missed, first bool)
}

// phase says whether the profiler's queues are true.
type phase uint8

const (
	// waiting: the stream has not begun, or is in a gap. The next Tick or change restores the queues as of its own time.
	waiting phase = iota
	// collecting: Existing events have come after their Tick. The next other event restores the queues as of that Tick.
	collecting
	// restoring: the queues are being made from the Existing events.
	restoring
	// following: the queues are true, and each event changes them.
	following
)

// Profiler follows one stream. It is safe for use by several goroutines.
type Profiler struct {
	options Options

	mu         sync.Mutex
	phase      phase
	classifier *recipe.Classifier
	shapes     shapeMemo
	hosts      hosts

	// open is by the path of each lock node, and locks has only those with one.
	open   map[string]*entry
	locks  map[string]*lock
	others recipe.OtherChildren
	// recordedLeaders has the owner of each election's record of its leader, by the election's path.
	recordedLeaders map[string]znode.SessionID
	// arrivals numbers the nodes by age, which a watch tells only by their order.
	arrivals znode.Zxid
	// toHandOver lost a node in the transaction txn. They are judged once that is over.
	toHandOver []*lock
	txn        znode.Zxid

	// existing is the run of Existing events so far, and pools the parents that it shows to have leases.
	existing       []znode.Event
	pools          map[string]bool
	sortedExisting []string
	*handedOn

	// start is zero until counting starts.
	start, now time.Time
	// latest is now, unless a new leader's clock is behind the old one's.
	latest time.Time
	// nextLookForChains is when passBlameOn is due.
	nextLookForChains time.Time
	// late is how much earlier than now the latest event may have happened.
	late    time.Duration
	gaps    []Gap
	partial string
	missed  missedSet
	totals  Totals
	periods []*period
	// whole is that of a Summariser, or nil.
	whole *period
	// awaitsCut: the attempts that lie across the cut have yet to be marked. atCut is the sum of their hashes.
	awaitsCut bool
	atCut     uint64
	recall    recall
	nesting   nestingCounter
	// releases is by path on the server, and is nil until an attempt has ended.
	releases map[string][]znode.Release
	tallies  tallies

	// These are nil without Options.Outline. crowded has the locks that have had two nodes, and may have others.
	marker   *marker
	outliner *outliner
	crowded  map[*lock]bool

	// These save an allocation for each event.
	scratchDirectory directory
	scratchQueue     [4]*recipe.Contender
	spareEntries     spare.List[entry]
	spareLocks       spare.List[lock]
}

// Totals are the counts since the start.
type Totals struct {
	// Since is zero until the stream has begun. Until is the time of its latest event.
	Since, Until             time.Time
	Acquired, Ended, GapsMet int64
	// Following is false before the stream begins, and in a gap.
	Following bool
	// Partial and Missed are as in a Report.
	Partial string
	Missed  []Missed
	// LongestStall is the most by which an event may have been late.
	LongestStall time.Duration
}

const keptGaps = 1000

// New makes a Profiler that has seen nothing.
func New(options Options) *Profiler {
	p := &Profiler{
		options: options, classifier: recipe.NewClassifier(options.Setup), hosts: newHosts(options.Host),
		open: map[string]*entry{}, locks: map[string]*lock{}, pools: map[string]bool{},
		recordedLeaders: map[string]znode.SessionID{}, handedOn: new(handedOn), awaitsCut: options.AfterCut > 0,
	}
	if earlier := options.Earlier; earlier != nil {
		p.handedOn, p.shapes.earlier = &earlier.handedOn, earlier
		p.nesting.counts = maps.Clone(earlier.nested.counts)
		earlier.classifier = cmp.Or(earlier.classifier, p.classifier)
		p.classifier = earlier.classifier
	}
	if options.Recall {
		p.recall.steps = new([keptSteps]Step)
	}
	if options.Outline {
		p.marker, p.crowded = newMarker(), map[*lock]bool{}
		p.outliner = &outliner{sessions: map[znode.SessionID]*seenSession{}}
		p.tallies.forOutline = true
	}
	return p
}

// Totals is cheap enough for a progress line.
func (p *Profiler) Totals() Totals {
	p.mu.Lock()
	defer p.mu.Unlock()
	totals := p.totals
	totals.Since, totals.Until, totals.Following = p.start, p.now, p.phase == following
	totals.Partial, totals.Missed = p.partial, p.missed.list()
	return totals
}

// Apply takes the next events of the stream. It does not keep the slice.
func (p *Profiler) Apply(events ...znode.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range events {
		p.apply(&events[i])
	}
}

// Reach says that nothing else happened up to a time. Unlike a Tick, it does not end a gap.
func (p *Profiler) Reach(at time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.openGap() == nil {
		p.apply(&znode.Event{Kind: znode.Tick, Time: at})
	}
}

func (p *Profiler) apply(e *znode.Event) {
	if p.awaitsCut && !p.start.IsZero() && e.Kind != znode.Existing && e.Kind != znode.Partial {
		p.markCut()
	}
	if e.Zxid == 0 || e.Zxid != p.txn {
		p.handOver()
	}
	p.losses.noteHeardFrom(e)
	switch e.Kind {
	case znode.Existing:
		p.noteExisting(e)
	case znode.Partial:
		if e.Reason != p.partial {
			p.markNow()
		}
		p.partial = e.Reason
	case znode.Located:
		p.markSession(e)
		if e.Data != "" || e.Owner == 0 {
			p.hosts.locate(e.Owner, e.Data, int(e.Count))
		}
	case znode.Missed:
		p.markNow()
		p.noteMissed(e)
	case znode.Gap:
		p.beginGap(e)
	case znode.Created:
		p.moveTo(e)
		p.create(e)
	case znode.Deleted:
		p.moveTo(e)
		p.delete(e)
	case znode.Changed:
		p.moveTo(e)
		p.change(e)
	case znode.Tick:
		p.moveTo(e)
		p.tick(e.Latency)
	}
	if e.Zxid == 0 {
		p.handOver()
	}
}

// moveTo brings the queues, the clock and the blame up to an event.
func (p *Profiler) moveTo(e *znode.Event) {
	p.moveClockTo(e)
	if p.followsChains() && p.now.After(p.nextLookForChains) {
		p.passBlameOn()
	}
}

func (p *Profiler) moveClockTo(e *znode.Event) {
	startsWindow := p.start.IsZero() && !e.Time.Before(p.options.From)
	if startsWindow && p.openGap() != nil {
		p.startCounting(p.options.From)
		p.countGap(*p.openGap())
	}
	switch p.phase {
	case waiting:
		p.restore(e.Time)
	case collecting:
		p.restore(p.now)
	}
	if startsWindow && p.start.IsZero() {
		p.startCounting(cmp.Or(p.options.From, e.Time))
	}
	p.now, p.late = e.Time, e.Late
	if p.now.After(p.latest) {
		p.latest = p.now
	}
	p.txn = e.Zxid
	p.totals.LongestStall = max(p.totals.LongestStall, e.Late)
	p.turnMinute()
}

// earliest is the soonest that the latest event can have happened.
func (p *Profiler) earliest() time.Time {
	if p.late == 0 {
		return p.now
	}
	return p.now.Add(-p.late)
}

// startCounting opens the window, and marks what was under way by then.
func (p *Profiler) startCounting(at time.Time) {
	p.start = at
	for _, l := range p.locks {
		l.blame, l.blamedAt = l.blameAt(at), at
		for e := range l.entries {
			e.queuedEarly, e.heldEarly = true, e.Held()
			e.Blocked, e.blameAtStart = 0, l.blame
			e.passedOn, e.received = 0, 0
			e.queueLength = l.size
		}
	}
	p.gaps = p.gapsSince(at)
}

// openGap is the gap that has not ended, or nil.
func (p *Profiler) openGap() *Gap {
	if n := len(p.gaps); n > 0 && p.gaps[n-1].To.IsZero() {
		return &p.gaps[n-1]
	}
	return nil
}

func (p *Profiler) beginGap(e *znode.Event) {
	if p.phase == collecting {
		p.restore(p.now)
	}
	p.existing = nil
	if p.phase == waiting {
		return
	}
	if p.start.IsZero() && !p.options.From.IsZero() && !e.Time.Before(p.options.From) {
		p.startCounting(p.options.From)
	}
	p.phase, p.now, p.latest = waiting, e.Time, latest(p.latest, e.Time)
	p.losses.beginGap()
	gap := Gap{From: e.Time, Reason: e.Reason}
	if p.options.Outline {
		p.outliner.gaps = append(p.outliner.gaps, gap)
		if p.markAll() {
			p.markNow()
		}
	}
	if len(p.gaps) == keptGaps {
		p.gaps = p.gaps[1:]
	}
	p.gaps = append(p.gaps, gap)
	if !p.start.IsZero() {
		p.countGap(gap)
	}
}

func (p *Profiler) countGap(gap Gap) {
	p.totals.GapsMet++
	if notify := p.options.Observer.Gap; notify != nil {
		notify(gap)
	}
}

func (p *Profiler) counts(l *lock) bool { return !p.start.IsZero() && l.wanted }

// countAcquisition counts it once, however often it is called.
func (p *Profiler) countAcquisition(e *entry) {
	if e.counted || e.heldEarly || !p.counts(e.lock) {
		return
	}
	e.counted, e.Until = true, e.Acquired
	p.totals.Acquired++
	p.findHost(e)
	if p.options.Recall {
		p.recall.addStep(&e.Attempt)
	}
	if notify := p.options.Observer.Acquired; notify != nil {
		notify(&e.Attempt)
	}
}

// countEnd counts an attempt that is over.
func (p *Profiler) countEnd(e *entry, until time.Time) {
	if !p.counts(e.lock) {
		return
	}
	a := &e.Attempt
	a.Until = until
	p.totals.Ended++
	p.findHost(e)
	p.tallyEnd(e)
	p.period().add(a, p.start)
	if p.whole != nil && a.atCut == nil { // a Sum adds the others, once they are whole
		p.whole.add(a, p.start)
	}
	if p.options.Recall {
		p.recall.addStep(a)
		p.recall.keep(a)
	}
	if notify := p.options.Observer.Ended; notify != nil {
		notify(a)
	}
}

// Open gives the attempts that have not ended, oldest first.
func (p *Profiler) Open() []Attempt {
	p.mu.Lock()
	defer p.mu.Unlock()
	var open []Attempt
	for _, l := range p.locks {
		open = p.appendOpen(open, l)
	}
	slices.SortStableFunc(open, byQueued)
	return open
}

func byQueued(a, b Attempt) int {
	return cmp.Or(a.Queued.Compare(b.Queued), cmp.Compare(a.Lock, b.Lock))
}

func (p *Profiler) appendOpen(open []Attempt, l *lock) []Attempt {
	if l == nil || !p.counts(l) || p.options.HeaviestOnly && l.isElection() {
		return open
	}
	blame := l.blameAt(p.now)
	for e := range l.entries {
		if e.Recipe.Election && p.options.HeaviestOnly { // a standby's time is no waiting
			continue
		}
		p.findHost(e)
		a := e.Attempt
		a.Until, a.Blocked = p.now, e.blocked(blame)
		open = append(open, a)
	}
	return open
}
