package datadir

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sort"
	"time"

	"zklocks/internal/past"
	"zklocks/internal/znode"
)

// This file cuts the logs into parts, which together give the events of one reading.
// A server begins a log and a snapshot together, so a part can begin shortly after any log does.

// cut is the place between two transactions that follow each other.
type cut struct {
	// at is the last millisecond of a part, and next the first transaction of the one after it.
	at   znode.Millis
	next moment
}

// spacing says where cuts are.
type spacing struct {
	// period is that of the clock in which there is at most one, and after is how far into a log it is.
	period, after znode.Millis
}

// hourly cuts once the snapshot that began with a log is finished, so that the part needs no earlier one.
func hourly() spacing { return spacing{znode.Millis(time.Hour.Milliseconds()), longestSnapshot} }

// division is a past.Division.
type division struct {
	window past.Window
	parts  []past.Part
	cuts   []cut
	// listed is only copied from, as a reading changes its archive.
	listed *archive
	// extent has no end if the window has none, as the last part then finds it.
	extent past.Extent
}

func divide(ctx context.Context, options Options, window past.Window, every spacing) (past.Division, error) {
	options.Root = path.Clean(cmp.Or(options.Root, "/"))
	a, err := openArchive(options)
	if err != nil {
		return nil, err
	}
	firsts := make([]moment, len(a.logs))
	for i, log := range a.logs {
		if firsts[i], err = a.logs[i:].firstAfter(ctx, 0); err != nil {
			return nil, err
		}
		a.landmarks.firsts[log.zxid] = firsts[i]
	}
	d := &division{window: window, listed: a, extent: past.Extent{From: firsts[0].time.Time()}}
	if !window.Until.IsZero() {
		if d.extent, err = a.logs.extent(ctx); err != nil {
			return nil, err
		}
	}
	places, err := d.findCuts(ctx, firsts, every)
	d.parts = window.Split(places, func(i int) string { return a.keyOf(d.cuts[i], d.cuts[i+1]) })
	return d, err
}

// findCuts takes the first transaction of each log.
func (d *division) findCuts(ctx context.Context, firsts []moment, every spacing) (places []past.Cut, err error) {
	a, latest := d.listed, firsts[0].time
	for i := 1; i < len(firsts); i++ {
		period := a.periodAt(i, latest, firsts[i].time, every.period)
		beginsPeriod := firsts[i].time/period > latest/period
		latest = max(latest, firsts[i].time)
		at := firsts[i].time + every.after
		place := past.Cut{Until: at.Time(), Since: (at + 1).Time()}
		if !beginsPeriod || !d.window.Has(place) {
			continue
		}
		found, ok, err := a.cutIn(ctx, i, at)
		if err != nil {
			return nil, err
		}
		if ok && (len(d.cuts) == 0 || d.cuts[len(d.cuts)-1].next.zxid < found.next.zxid) {
			d.cuts, places = append(d.cuts, found), append(places, place)
		}
	}
	return places, nil
}

// periodAt doubles the period until it has as many bytes of log as the snapshot that a part must read first.
// It goes by the log before the ith, which lasted from one time to another.
func (a *archive) periodAt(i int, from, to, period znode.Millis) znode.Millis {
	const bytesOfTransaction, smallSnapshot, mostDoublings = 128, 1 << 20, 10
	before := a.snapshotsUpTo(a.logs[i].zxid)
	if len(before) == 0 {
		return period
	}
	snapshot, _ := sizeAndTime(before[len(before)-1])
	logged := max(1, a.logs[i-1:i].countBetween(a.logs[i-1].zxid, a.logs[i].zxid)) * bytesOfTransaction
	needed := float64(snapshot) / float64(logged) * float64(to-from)
	for doublings := 0; snapshot > smallSnapshot && float64(period) < needed && doublings < mostDoublings; doublings++ {
		period *= 2
	}
	return period
}

// snapshotsUpTo lists those that are named for a zxid or an earlier one.
func (a *archive) snapshotsUpTo(zxid znode.Zxid) []dataFile {
	return a.snapshots[:sort.Search(len(a.snapshots), func(i int) bool { return a.snapshots[i].zxid > zxid })]
}

// cutIn gives the cut at a time, if the logs are whole from the start of the ith to just after that.
func (a *archive) cutIn(ctx context.Context, i int, at znode.Millis) (found cut, ok bool, err error) {
	var last znode.Zxid
	whole, nodes := true, newLockNodes(a.options)
	err = a.logs[i:].scanFrom(ctx, position{}, 0, func(x txn) bool {
		whole = whole && (last == 0 || x.zxid == last+1) && nodes.apply(x) == nil
		last = x.zxid
		if x.time > at {
			found = cut{at, x.moment}
		}
		return whole && x.time <= at
	}, func(dataFile) { whole = false })
	if err != nil || !whole || found.next.zxid == 0 {
		return cut{}, false, err
	}
	// Without a recent snapshot, each part would read all the logs before it.
	before := a.snapshotsUpTo(found.next.zxid - 1)
	if len(before) == 0 || before[len(before)-1].zxid < a.logs[i-1].zxid {
		return cut{}, false, nil
	}
	// A window that starts before the cut must not find its start after it, by a clock that was set back.
	if later := logsFrom(a.logs, found.next.zxid)[1:]; len(later) > 0 {
		if first := a.landmarks.firsts[later[0].zxid]; first.zxid != 0 && first.time <= at {
			return cut{}, false, nil
		}
	}
	uncommitted, err := a.uncommittedFrom(ctx, epoch(found.next.zxid))
	return found, found.next.zxid < uncommitted, err
}

// keyOf stands for all that decides the events between two cuts. A log has its size before it is written, so its time counts too.
func (a *archive) keyOf(from, to cut) string {
	// The part begins with the last snapshot, or with the one before it.
	earlier := a.snapshotsUpTo(from.next.zxid - 1)
	earlier = earlier[max(0, len(earlier)-2):]
	files := slices.Concat(earlier, a.snapshotsUpTo(to.next.zxid - 1)[len(a.snapshotsUpTo(from.next.zxid-1)):])
	// The last log may still grow, and was just seen to have all that the part takes of it.
	logs := logsFrom(a.logs, earlier[0].zxid+1)
	files = append(files, logs[:len(logs)-len(logsFrom(logs, to.next.zxid))]...)

	key := sha256.New()
	fmt.Fprintln(key, "logs", a.options.Root, from, to)
	for _, file := range files {
		size, changed := sizeAndTime(file)
		fmt.Fprintln(key, filepath.Base(file.path), size, changed.UnixNano())
	}
	return fmt.Sprintf("%x", key.Sum(nil))
}

// sizeAndTime gives zeros for a file that has gone.
func sizeAndTime(file dataFile) (int64, time.Time) {
	info, err := os.Stat(file.path)
	if err != nil {
		return 0, time.Time{}
	}
	return info.Size(), info.ModTime()
}

func (d *division) Parts() []past.Part { return d.parts }

func (d *division) Begins() time.Time { return d.extent.From }

func (d *division) ReplayedPerSecond(ctx context.Context) (float64, error) {
	logs, until := d.listed.logs, endOfTime
	if !d.window.Until.IsZero() {
		until = millisOf(d.window.Until)
	}
	start, err := logs.locate(ctx, millisOf(d.window.Since))
	if err != nil || start.next.zxid == 0 {
		return 0, nameFlag(err)
	}
	end, err := logs.locate(ctx, until)
	first, last := start.next, end.last
	seconds := max(last.time.Time().Sub(first.time.Time()).Seconds(), 1)
	return float64(logs.countBetween(first.zxid, max(first.zxid, last.zxid))) / seconds, nameFlag(err)
}

func (*division) SummaryFolders() []string { return nil }

func (d *division) Events(ctx context.Context, window past.Window, yield func(*znode.Event)) (past.Coverage, error) {
	a := newArchive(d.listed.options, d.listed.listing)
	maps.Copy(a.landmarks.firsts, d.listed.landmarks.firsts)
	maps.Copy(a.epochEnds, d.listed.epochEnds)
	maps.Copy(a.uncommitted, d.listed.uncommitted)
	reader := &eventReader{archive: a, window: window, yield: yield}
	reader.after, reader.before = d.cutAt(millisOf(window.Since)-1), d.cutAt(millisOf(window.Until))
	read, err := reader.read(ctx)
	return read, nameFlag(err)
}

// cutAt is zero if there is none.
func (d *division) cutAt(at znode.Millis) cut {
	if i := slices.IndexFunc(d.cuts, func(c cut) bool { return c.at == at }); i >= 0 {
		return d.cuts[i]
	}
	return cut{}
}

func (d *division) Join(parts []past.Coverage) past.Coverage {
	all := past.Together(parts)
	all.Begins = d.Begins()
	if endsWithWindow(all, d.window) {
		return worded(all, d.window, d.extent.To)
	}
	return worded(all, d.window, all.Played.Until)
}
