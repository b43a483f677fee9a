package model

import (
	"hash/maphash"
	"math/bits"
)

// nameIndex finds a name in a list of nodes. It is a hash table with linear probing, of places in that list.
// A map of a million names is three times as large, gives the collector a million pointers to follow, and reads each name again as it grows.
type nameIndex struct {
	seed maphash.Seed
	// slots has a power of two of them, of which at most three quarters are taken.
	slots []nameSlot
}

type nameSlot struct {
	hash uint32
	// number is 1 + the place in the list, or 0 in a free slot.
	number int32
}

// newNameIndex leaves room for some more nodes.
func newNameIndex(list []*Node, more int) *nameIndex {
	x := &nameIndex{seed: maphash.MakeSeed()}
	x.makeRoomFor(len(list) + more)
	for at, n := range list {
		x.put(nameSlot{x.hash(n.name), int32(at + 1)})
	}
	return x
}

func (x *nameIndex) hash(name string) uint32 { return uint32(maphash.String(x.seed, name)) }

func (x *nameIndex) wrap(slot uint32) uint32 { return slot & uint32(len(x.slots)-1) }

// slotOf gives a free slot if the list lacks the name.
func (x *nameIndex) slotOf(list []*Node, name string) uint32 {
	hash := x.hash(name)
	for i := x.wrap(hash); ; i = x.wrap(i + 1) {
		if s := x.slots[i]; s.number == 0 || s.hash == hash && list[s.number-1].name == name {
			return i
		}
	}
}

func (x *nameIndex) find(list []*Node, name string) (at int, found bool) {
	number := x.slots[x.slotOf(list, name)].number
	return int(number - 1), number != 0
}

// append gives the list with a node more, whose name it must lack.
func (x *nameIndex) append(list []*Node, n *Node) []*Node {
	list = append(list, n)
	x.makeRoomFor(len(list))
	x.put(nameSlot{x.hash(n.name), int32(len(list))})
	return list
}

// remove gives the list without a node that it has. The last takes its place.
func (x *nameIndex) remove(list []*Node, n *Node) []*Node {
	slot, last := x.slotOf(list, n.name), len(list)-1
	number := x.slots[slot].number
	x.slots[x.slotOf(list, list[last].name)].number = number
	x.free(slot)
	list[number-1] = list[last]
	list[last] = nil
	return list[:last]
}

func (x *nameIndex) put(s nameSlot) {
	i := x.wrap(s.hash)
	for x.slots[i].number != 0 {
		i = x.wrap(i + 1)
	}
	x.slots[i] = s
}

// free moves back the slots that a search would no longer reach past the hole.
func (x *nameIndex) free(hole uint32) {
	for i := x.wrap(hole + 1); x.slots[i].number != 0; i = x.wrap(i + 1) {
		if x.wrap(i-x.slots[i].hash) >= x.wrap(i-hole) {
			x.slots[hole], hole = x.slots[i], i
		}
	}
	x.slots[hole] = nameSlot{}
}

func (x *nameIndex) makeRoomFor(names int) {
	least := names + names/3 + 1
	if least <= len(x.slots) {
		return
	}
	old := x.slots
	x.slots = make([]nameSlot, 1<<bits.Len(uint(least)))
	for _, s := range old {
		if s.number != 0 {
			x.put(s)
		}
	}
}
