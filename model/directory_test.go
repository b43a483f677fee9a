package model

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDirectoryFindsItsChildrenSortedOrIndexed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{3, fewChildren, 4 * fewChildren} {
		parent, want := DetachedNode("/r"), map[string]*Node{}
		toggle := func(i int) {
			name := fmt.Sprintf("%04d", i)
			require.Same(t, want[name], parent.Child(name))
			if c := want[name]; c != nil {
				parent.disown(c)
				delete(want, name)
			} else {
				want[name] = &Node{name: name, parent: parent}
				parent.adopt(want[name])
			}
		}
		for i := range size {
			toggle(i)
		}
		require.Nil(t, parent.dir.index, "a scan needs none")
		for range 4 * size {
			toggle(random.IntN(size))
		}
		require.Equal(t, size > fewChildren, parent.dir.index != nil)
		for _, i := range random.Perm(8 * size) { // so that an index grows
			toggle(i)
		}
		children := parent.SortedChildren()
		require.Len(t, children, len(want))
		for i, name := range slices.Sorted(maps.Keys(want)) {
			require.Same(t, want[name], children[i])
		}
		for _, i := range random.Perm(8 * size) {
			if want[fmt.Sprintf("%04d", i)] != nil {
				toggle(i)
			}
		}
		require.Empty(t, parent.Children())
	}
}

func TestNamesWithOneHashAreToldApart(t *testing.T) {
	index, nameByHash := newNameIndex(nil, 0), map[uint32]string{}
	var first, second string
	for i := 0; first == ""; i++ { // some 80,000 tries
		second = fmt.Sprint(i)
		first, nameByHash[index.hash(second)] = nameByHash[index.hash(second)], second
	}
	list := index.append(nil, &Node{name: first})
	_, found := index.find(list, second)
	require.False(t, found)

	list = index.append(list, &Node{name: second})
	list = index.remove(list, list[0])
	at, found := index.find(list, second)
	require.True(t, found)
	require.Equal(t, second, list[at].name)
	_, found = index.find(list, first)
	require.False(t, found)
}
