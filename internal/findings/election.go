package findings

import (
	"fmt"
	"slices"

	"zklocks/internal/recipe"
	"zklocks/internal/znode"
	"zklocks/model"
)

func leaderMismatch(x *examination, _ *model.Node, lock *model.Lock) *Finding {
	if lock.Usurper() == nil {
		return nil
	}
	leader, candidate := x.view.MemberAt(lock.Usurper()), x.view.Member(&lock.Queue()[0])
	f := about("leader-mismatch", lock, leader)
	f.Severity = Warning
	f.Message = fmt.Sprintf("Solr's leader node %s belongs to %s, but the first candidate, %s, is %s. That one cannot take over while the node stays.",
		leader.Path, leader.Describe(), candidate.Owner, candidate.Describe())
	f.Advice = "Restart the Solr node that owns the leader node. Deleting election nodes does not mend this."
	return new(f)
}

// duplicateCandidate reports one candidate with two nodes in an election.
func duplicateCandidate(x *examination, parent *model.Node, lock *model.Lock) *Finding {
	r := lock.Recipe()
	if !r.Election || !r.CandidateByName && !hasSessionTwice(lock.Queue()) {
		return nil
	}
	if pile := pileUp(x, parent, lock); pile != nil && pile.Severity >= Warning {
		return nil // that finding says more
	}
	one, other := twoOfOneCandidate(lock, true)
	sameName := one != nil
	// One Solr node may have several replicas of a shard.
	if !sameName && !r.CandidateByName {
		one, other = twoOfOneCandidate(lock, false)
	}
	if one == nil {
		return nil
	}
	earlier, later := x.view.Member(one), x.view.Member(other)
	f := about("duplicate-candidate", lock, earlier)
	f.Severity = Warning
	if r.CandidateByName {
		f.Message = fmt.Sprintf("%s is a candidate twice: as %s of %s, and as %s of %s. It may wait behind itself for ever.",
			earlier.Owner, earlier.Name, earlier.Describe(), later.Name, later.Describe())
		f.Advice = "If it has just restarted, the older node goes when its session expires. Otherwise restart that Solr node."
		return new(f)
	}
	f.Message = fmt.Sprintf("Two candidates belong to %s: %s and %s. If it has lost track of one, that node wins in its turn and nobody does the leader's work.",
		earlier.Describe(), earlier.Name, later.Name)
	f.Advice = "Unless that process joined twice on purpose, restart it: both nodes go with its session."
	stat := parent.Stat()
	someLeft := stat.Creates() != int64(stat.NumChildren)
	switch {
	case !sameName:
		f.Severity = Info
		f.Message += " Their ids differ" + bothIDs(earlier.Owner, later.Owner) + ", so it may be on purpose."
	case r.ByPath && someLeft && !x.hasReached(later.Queued, x.rejoinTime()):
		f.Severity = Info
		f.Message += " They may also be two threads that take turns at a lock: only its path says that it is an election."
	}
	return new(f)
}

// hasSessionTwice is quick for the few candidates that nearly every election has. Of many it only says that they may.
func hasSessionTwice(queue []model.Contender) bool {
	const few = 16
	for i := range queue {
		if i == few || slices.ContainsFunc(queue[:i], func(earlier model.Contender) bool { return earlier.Session == queue[i].Session }) {
			return true
		}
	}
	return false
}

// bothIDs is empty unless what may be shown of two ids tells them apart.
func bothIDs(one, other string) string {
	if one == "" || other == "" || one == other {
		return ""
	}
	return " (" + one + " and " + other + ")"
}

// twoOfOneCandidate finds two nodes of one session or, in Solr, of one replica. sameName also asks that they name the same owner.
func twoOfOneCandidate(lock *model.Lock, sameName bool) (one, other *model.Contender) {
	type candidate struct {
		session znode.SessionID
		name    string
	}
	seen := map[candidate]*model.Contender{}
	queue := lock.Queue()
	for i := range queue {
		c := &queue[i]
		key := candidate{session: c.Session}
		if sameName {
			key.name = c.Recipe.OwnerKey(c.Name, c.Data)
		}
		switch {
		case c.Recipe != lock.Recipe() || c.Seq == recipe.NoSeq:
			continue
		case c.Recipe.CandidateByName:
			key.session = 0
		case c.Session.String() == "": // it has no session, or that is not known
			continue
		}
		if seen[key] != nil {
			return seen[key], c
		}
		seen[key] = c
	}
	return nil, nil
}
