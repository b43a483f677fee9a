package demo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"zklocks/internal/recording"
	"zklocks/internal/znode"
	"zklocks/model"
)

const (
	day = 24 * time.Hour
	// madeUpSpan is the length of the made-up past, and madeUpSize far more memory than that takes.
	madeUpSpan, madeUpSize = 3 * day, 16 << 20
	// madeUpBusyLock is in no scene, so that what is usual for a lock of the show is never made up.
	madeUpBusyLock = "shop/checkout"
)

// MakeUpPast returns a recording, in memory, of some days that never were, and when those end. It is of the show's
// root on these servers. It is nil without containers: such a server tells no events, and a search cannot
// go from a recording that has them to one that has not.
func (s *Show) MakeUpPast(servers []string) (past recording.Source, until time.Time) {
	if !s.stage.containers {
		return nil, time.Time{}
	}
	until = time.Now().Round(0)
	return s.pastUntil(until, servers), until
}

func (s *Show) pastUntil(until time.Time, servers []string) recording.Source {
	f := &fiction{root: s.stage.path(""), random: newRandom(s.seed, -1), end: until}
	f.addWorkingDays()
	f.addHang(until.Add(-61*time.Hour), stuckLock, 14*time.Minute)
	f.addDeadlock(until.Add(-47*time.Hour), 6*time.Minute)
	f.addLostLock(until.Add(-31*time.Hour), frozenLock)
	f.addHang(until.Add(-13*time.Hour), stuckLock, 22*time.Minute)
	return f.record(servers)
}

// fiction collects the attempts of a made-up past.
type fiction struct {
	root   string
	random *rand.Rand
	end    time.Time
	claims []claim
}

// claim is one lock node.
type claim struct {
	lock        string
	client      int
	comes, goes time.Time
	cause       znode.Cause
}

func (f *fiction) add(lock string, client int, comes time.Time, stays time.Duration) {
	f.claims = append(f.claims, claim{lock: lock, client: client, comes: comes, goes: comes.Add(stays)})
}

// addQueue has clients come a moment apart, and take turns once the lock is free.
func (f *fiction) addQueue(lock string, firstClient, clients int, comes, free time.Time) {
	for i := range clients {
		comes = comes.Add(seconds{0.1, 0.4}.pick(f.random))
		free = free.Add(seconds{5, 7}.pick(f.random))
		f.add(lock, firstClient+i, comes, free.Sub(comes))
	}
}

// addWorkingDays has a batch of work every few minutes, which is largest in the early afternoon.
func (f *fiction) addWorkingDays() {
	const every, mostClients, busiestHour = 5 * time.Minute, 8, 14
	for at := f.end.Add(-madeUpSpan + time.Minute); at.Before(f.end.Add(-2 * time.Minute)); at = at.Add(every) {
		hour := float64(at.Hour()) + float64(at.Minute())/60
		load := (1 + math.Cos((hour-busiestHour)/24*2*math.Pi)) / 2
		f.addQueue(madeUpBusyLock, 1, 1+int(load*(mostClients-1)+f.random.Float64()), at, at)
	}
}

func (f *fiction) addHang(at time.Time, lock string, length time.Duration) {
	f.add(lock, 11, at, length)
	f.addQueue(lock, 12, 3, at.Add(5*time.Second), at.Add(length))
}

// addDeadlock has two clients take two locks in opposite orders, until one is restarted.
func (f *fiction) addDeadlock(at time.Time, length time.Duration) {
	const one, other, moment = "accounts/debit", "accounts/credit", 20 * time.Millisecond
	f.add(one, 21, at, length+moment)
	f.add(other, 22, at.Add(moment), length+2*time.Second)
	f.add(other, 21, at.Add(2*moment), length-2*moment)
	f.add(one, 22, at.Add(3*moment), length+time.Second)
}

// addLostLock has a holder freeze until its session expires, and another take over.
func (f *fiction) addLostLock(at time.Time, lock string) {
	expires := at.Add(frozenTimeout)
	f.claims = append(f.claims, claim{lock: lock, client: 31, comes: at, goes: expires, cause: znode.ExpiredSilent})
	f.addQueue(lock, 32, 1, at.Add(time.Second), expires)
}

// events gives the creation and the deletion of each claim's node, in the order of time.
func (f *fiction) events() []znode.Event {
	const firstSession = 0x100000000000000
	slices.SortStableFunc(f.claims, func(a, b claim) int { return a.comes.Compare(b.comes) })
	events, made := make([]znode.Event, 0, 2*len(f.claims)), map[string]int{}
	for _, c := range f.claims {
		node := fmt.Sprintf("%s/%s/_c_00000000-0000-4000-8000-%012x-%s%010d", f.root, c.lock, c.client, mutex, made[c.lock])
		made[c.lock]++
		session, host := znode.SessionID(firstSession+c.client), fmt.Sprint("made-up-", c.client)
		events = append(events,
			znode.Event{Kind: znode.Created, Time: c.comes, Path: node, Known: true, Owner: session, Data: host},
			znode.Event{Kind: znode.Deleted, Time: c.goes, Path: node, Owner: session, Cause: c.cause})
	}
	slices.SortStableFunc(events, func(a, b znode.Event) int { return a.Time.Compare(b.Time) })
	for i := range events {
		if events[i].Zxid = znode.Zxid(i + 1); events[i].Kind == znode.Created {
			events[i].Czxid = events[i].Zxid
		}
	}
	return events
}

func (f *fiction) record(servers []string) recording.Source {
	memory, start := recording.NewMemory(madeUpSize), f.end.Add(-madeUpSpan)
	recorder := recording.NewRecorder(model.New(model.Options{Root: f.root}), recording.Options{Store: memory, Servers: servers})
	recorder.Apply(znode.Event{Kind: znode.Tick, Time: start})
	recorder.Apply(f.events()...)
	recorder.Apply(znode.Event{Kind: znode.Gap, Time: f.end, Reason: "the made-up past ends there"})
	recorder.Close()
	return memory
}
