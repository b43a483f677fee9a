package recording

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"zklocks/internal/recipe"
	"zklocks/internal/text"
	"zklocks/internal/znode"
	"zklocks/model"
)

// shownNode is a node as a tree gets it. Of a parent, only the counter and the last change were recorded.
type shownNode struct {
	stat   znode.Stat
	data   string
	record znode.Record
}

// show moves to a cursor's state, and returns the paths that differ, sorted.
func (m *Moment) show(c *cursor, at micros) (changed []string) {
	if c == m.cursor && c.touched != nil {
		changed = m.shown.follow(c.state, at, c.touched)
	} else {
		changed = m.shown.followAnother(c.state, at)
	}
	m.cursor, m.at = c, at
	c.startNoting()
	return changed
}

// matters leaves out the few other nodes that were kept in case a lock came beside them.
func (s *state) matters(n *record) bool {
	dir, name := znode.Split(n.path)
	if !n.marks.has(markOther) || s.parents[dir].lockNodes > 0 {
		return true
	}
	return n.marks.has(markPolled) || n.text != "" || recipe.ExplainsLock(name)
}

// leaf also reports whether what it gives depends on the time, or on records of other parents.
func (s *state) leaf(n *record, at micros) (shown shownNode, provisional bool) {
	created := cmp.Or(n.created, n.time).millis()
	stat := znode.Stat{
		Czxid: n.czxid, Mzxid: n.czxid, Pzxid: n.czxid, Ctime: created, Mtime: created,
		Owner: n.session, DataLength: int32(len(n.text)),
	}
	if _, numbered := sequenceOf(n.path); !n.marks.has(markKnown) && (numbered || !n.marks.has(markOther)) {
		stat.Owner = znode.UnreadSession
	}
	if n.marks.has(markHadChildren) {
		stat.Cversion = 2
	}
	since := n.since
	if !n.marks.has(markPolled) {
		since = s.frontSince(n)
	} else if since != 0 && n.session == 0 && since.millis() > created {
		stat.Mzxid, stat.Mtime = s.zxid+1, since.millis() // a lease is held since its last write
		provisional = true
	}
	record := znode.Record{Czxid: stat.Czxid, Ctime: created, BecameFirst: min(since, at).millis()}
	return shownNode{stat, n.text, record}, provisional || since > at
}

func (s *state) directory(path string, children int32) shownNode {
	var shown shownNode
	// Report at least one child, so the tree treats this as a directory.
	creates := int64(max(children, 1))
	if p := s.parents[path]; p != nil {
		creates = max(creates, p.creates)
		shown.stat.Pzxid = p.changedBy
		shown.record = znode.Record{Pzxid: p.changedBy, ChildrenChanged: p.changed.millis(), Doubtful: p.marks.has(markDoubtful)}
	}
	shown.stat.NumChildren, shown.stat.Cversion = children, int32(2*creates)-children
	if n := s.nodes[path]; n != nil {
		shown.data = recipe.KeptOfParent(n.text)
		shown.stat.DataLength = int32(len(shown.data))
	}
	return shown
}

// Walk visits each parent before its children.
func (m *Moment) Walk(visit func(dir, name string, stat znode.Stat, data []byte)) {
	for _, path := range slices.Sorted(maps.Keys(m.shown.nodes)) {
		u, _ := m.Read(path)
		visit(u.Dir, u.Name, u.Stat, u.Data)
	}
}

// Read gives a node as Walk and Lookup would, or says that it is gone.
func (m *Moment) Read(path string) (znode.Update, znode.Record) {
	dir, name := znode.Split(path)
	n, present := m.shown.nodes[path]
	if !present {
		return znode.Update{Dir: dir, Name: name, Answer: znode.Gone}, znode.Record{}
	}
	return znode.Update{Dir: dir, Name: name, Stat: n.stat, Data: []byte(n.data)}, n.record
}

// Lookup implements znode.Records.
func (m *Moment) Lookup(path string) (znode.Record, bool) {
	n, present := m.shown.nodes[path]
	return n.record, present
}

// parsedCensus is a census with the JSON that it was made from.
type parsedCensus struct {
	census model.Census
	// state and edits say which sessions it is of.
	state    *state
	edits    int
	sessions map[string]sessionFacts
}

// Census is what the servers had last said of the sessions. The caller must not change it.
func (m *Moment) Census(*model.Tree) model.Census {
	s, old := m.cursor.state, m.census
	if old.state == s && old.edits == s.censusEdits {
		return old.census
	}
	facts := fromJSON[censusFacts](s.census)
	census := model.Census{
		Complete: facts.Complete, Problem: text.Safe(facts.Problem),
		Connections: map[znode.SessionID]model.Connection{}, Former: map[znode.SessionID]model.Connection{},
		Asked: map[znode.SessionID]bool{}, Gone: map[znode.SessionID]bool{},
	}
	sessions := make(map[string]sessionFacts, len(s.sessions))
	for id, encoded := range s.sessions {
		session, isParsed := old.sessions[encoded]
		if !isParsed {
			session = fromJSON[sessionFacts](encoded)
		}
		sessions[encoded] = session
		session.addTo(&census, id)
	}
	m.census = parsedCensus{census, s, s.censusEdits, sessions}
	return census
}

// Unrecorded has a sentence on each thing that the recording lacks for this moment.
func (m *Moment) Unrecorded() (limits []model.Limit) {
	c := m.cursor
	note := func(kind, lacking string) {
		limits = append(limits, model.Limit{Kind: kind, Text: "Not recorded: " + lacking})
	}
	note("other nodes", "nodes that are not lock nodes, so leaks are not judged. "+m.wordCounts())
	if c.header.Polled != "" {
		note("polls", "what happened between two polls, as "+text.Safe(c.header.Polled)+
			". Some nodes were last read up to "+text.Elapsed(c.state.pollAge.duration()+FlushEvery)+" before this moment.")
	} else if c.state.partial != "" {
		note("partial", "some locks, as "+text.Safe(c.state.partial)+".")
	}
	if c.more && c.next.late > 0 && c.next.time-c.next.late < m.at {
		note("late", "the last "+text.Elapsed((m.at-c.next.time+c.next.late).duration())+" before this moment, as events came late.")
	}
	unread, doubtful := m.shown.unread, m.shown.doubtful
	if unread > 0 {
		note("sessions", "the session of "+text.Count(unread, "lock node")+", which had not been read.")
	}
	if doubtful > 0 {
		note("withheld", "who holds "+text.Count(doubtful, "lock")+" with nodes that the server withheld.")
	}
	return limits
}

// wordedCounts is the counts of empty parents, as JSON and as a sentence.
type wordedCounts struct{ encoded, sentence string }

func (m *Moment) wordCounts() string {
	if m.cursor.state.counts == "" {
		return "The empty parents had not been counted."
	}
	if m.counts.encoded == m.cursor.state.counts {
		return m.counts.sentence
	}
	const mostNamed = 3
	var named []string
	var others int
	under := znode.Shape(m.reader.Root)
	for _, count := range fromJSON[[]shapeCount](m.cursor.state.counts) {
		switch {
		case count.Shape != model.OtherShapes && !znode.Within(under, count.Shape):
		case count.Shape == model.OtherShapes || len(named) == mostNamed:
			others += count.total()
		default:
			named = append(named, fmt.Sprintf("%s like %s (%s)", text.Number(count.total()), text.Safe(count.Shape), text.Count(count.Orphans, "orphan")))
		}
	}
	if others > 0 {
		named = append(named, text.Number(others)+" of other shapes under "+text.Safe(m.cursor.header.Root))
	}
	sentence := "Empty parents at the last count: " + cmp.Or(strings.Join(named, ", "), "none") + "."
	m.counts = wordedCounts{m.cursor.state.counts, sentence}
	return sentence
}
