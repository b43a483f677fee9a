package recording

import (
	"bytes"
	"maps"
	"math"
	"slices"

	"zklocks/internal/znode"
)

// A file can only be read from its start. So that a Moment can go back in a long one, its
// cursors leave copies of themselves on the way, and later ones go on from the nearest.

const (
	// checkpointEvery is the fewest records between two checkpoints. A state with more nodes than that gets
	// fewer checkpoints, so that they cost no more than the records between them.
	checkpointEvery = 2048
	// filesWithCheckpoints allows for the file that is shown, the one before it, and those of another monitor.
	filesWithCheckpoints = 4
)

// checkpointCache has the checkpoints of the files that were opened last, the latest first.
type checkpointCache struct{ files []*checkpoints }

// checkpoints are those of one file, in order.
type checkpoints struct {
	name fileName
	// data is the file as it was last read. All checkpoints are true of it.
	data  []byte
	saved []checkpoint
}

// checkpoint is a cursor that never moves. It has a next record, and no catalog, file or frames.
type checkpoint struct {
	cursor
	// offset is where the next frame begins, and checksum that of all before it.
	offset   int
	checksum uint32
}

// of gives the checkpoints of a file that has just been read. It keeps them if the file has only grown.
func (cache *checkpointCache) of(name fileName, data []byte) *checkpoints {
	found := &checkpoints{name: name}
	if i := slices.IndexFunc(cache.files, func(f *checkpoints) bool { return f.name == name }); i >= 0 {
		if bytes.HasPrefix(data, cache.files[i].data) {
			found = cache.files[i]
		}
		cache.files = slices.Delete(cache.files, i, i+1)
	}
	found.data = data
	cache.files = slices.Insert(cache.files[:min(len(cache.files), filesWithCheckpoints-1)], 0, found)
	return found
}

// last is the latest checkpoint that is not past a goal, or nil.
func (f *checkpoints) last(to goal) *checkpoint {
	for i := range slices.Backward(f.saved) {
		if saved := &f.saved[i]; saved.now <= to.time && saved.passed <= to.passed {
			return saved
		}
	}
	return nil
}

// saveIfDue takes a cursor whose state has all the records that it passed.
func (f *checkpoints) saveIfDue(c *cursor) {
	since := c.passed
	if n := len(f.saved); n > 0 {
		since -= f.saved[n-1].passed
	}
	if !c.more || since < max(checkpointEvery, len(c.state.nodes)) {
		return
	}
	saved := checkpoint{cursor: *c, offset: c.length - len(c.frames.rest), checksum: c.frames.checksum}
	saved.catalog, saved.file, saved.frames = nil, nil, nil
	saved.state, saved.touched = c.state.clone(), nil
	// The frame's buffer is used again. The decoder's tables can be shared, as every cursor appends the same to them.
	saved.decoder.in, saved.decoder.scratch = bytes.Clone(c.decoder.in), nil
	f.saved = append(f.saved, saved)
}

// resume gives a cursor that goes on from a checkpoint.
func (f *checkpoints) resume(from *checkpoint, c *catalog, file *file) *cursor {
	resumed := from.cursor
	resumed.catalog, resumed.file = c, file
	resumed.size, resumed.length = file.size, len(f.data)
	resumed.frames = &frameReader{rest: f.data[from.offset:], checksum: from.checksum, unpacker: &c.unpacker}
	resumed.state = from.state.clone()
	return &resumed
}

func (s *state) clone() *state {
	copied := *s
	copied.spareNodes, copied.spareParents = nil, nil
	copied.nodes, copied.parents, copied.sessions = maps.Clone(s.nodes), maps.Clone(s.parents), maps.Clone(s.sessions)
	czxids := make(map[string][]znode.Zxid, len(s.parents))
	for path, n := range s.nodes {
		copied.nodes[path] = new(*n)
		if dir, _ := znode.Split(path); len(s.parents[dir].departures) > 0 {
			czxids[dir] = append(czxids[dir], n.czxid)
		}
	}
	for path, p := range s.parents {
		own := *p
		own.departures = p.departuresBetween(czxids[path])
		copied.parents[path] = &own
	}
	return &copied
}

// departuresBetween merges the departures that lie between the same two children into one, with the
// latest time. That is all that those children need, where a busy queue has one for each attempt of the file.
func (p *parent) departuresBetween(children []znode.Zxid) (merged []departure) {
	slices.Sort(children)
	from := 0
	for _, czxid := range append(children, math.MaxInt64) {
		if to := p.olderThan(czxid); to > from {
			merged = append(merged, departure{p.departures[from].czxid, p.departures[to-1].time})
			from = to
		}
	}
	return merged
}
