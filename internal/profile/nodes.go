package profile

import (
	"cmp"

	"zklocks/internal/recipe"
	"zklocks/internal/znode"
)

// identify makes the entry for the node of an event, whose path has dir and name. It returns nil if that is not a lock node.
func (p *Profiler) identify(e *znode.Event, dir, name string) *entry {
	p.arrivals++
	p.scratchDirectory = directory{p, dir}
	claim := p.classifier.Attempt(e, &p.scratchDirectory)
	r := claim.Recipe
	if r != nil && r.IsLeaderRecord {
		p.setRecordedLeader(dir, name, e.Owner)
	}
	if !claim.IsLock() {
		return nil
	}
	made := p.spareEntries.Take()
	*made = entry{path: e.Path, czxid: cmp.Or(e.Czxid, e.Zxid), contender: claim.Contender(name, e.Data, e.Owner, p.arrivals)}
	made.Node, made.Outcome = name, Open
	made.Recipe, made.Mode = r, claim.Mode
	made.Session, made.Doubtful = cmp.Or(e.Owner, e.By), e.Doubtful
	made.persistent = e.Known && e.Owner == 0
	made.Queued, made.QueuedBefore = e.Time, e.Late > 0
	owner := p.classifier.Owner(r, name, e.Data, p.options.KeptOnly)
	made.Label = owner.Label
	made.claimedHost = p.hosts.claimOf(made.Session, owner.Host, e.Known && !e.DataUnread)
	return made
}

// addOther remembers a node that is not a lock node, as it may stop the clients of a lock in its parent.
func (p *Profiler) addOther(dir, name string, arrival znode.Zxid) {
	p.others.Add(dir, recipe.Child{Name: name, Czxid: arrival, Seen: p.phase == following}, p.locks[dir] != nil)
}

// removeOther follows the deletion of a node that is not a lock node. That may let a waiter in.
func (p *Profiler) removeOther(path string) {
	dir, name := znode.Split(path)
	p.markChange(p.locks[dir])
	if p.others.Remove(dir, name) {
		p.judgeLater(p.locks[dir])
	}
	p.setRecordedLeader(dir, name, 0)
}

// setRecordedLeader notes who owns a node that may be an election's record of its leader. No session means that it has gone.
func (p *Profiler) setRecordedLeader(dir, name string, session znode.SessionID) {
	for _, election := range recipe.ElectionsRecordedAt(dir, name) {
		if p.phase == following {
			p.markChange(p.locks[election])
		}
		if session == 0 {
			delete(p.recordedLeaders, election)
			p.judgeLater(p.locks[election])
		} else {
			p.recordedLeaders[election] = session
		}
	}
}
