package flow

import "slices"

// An arcFinder works out where the replicas of an item may move. For speed it asks
// the rack rule about all brokers at once, as sets.
type arcFinder struct {
	allowed      []bitset // by rule: its brokers
	racks        []bitset // by rack: its brokers
	leadersFixed bool     // no preferred leader's replica may move

	// These describe the item at hand.
	held      []int32 // by rack: its replicas
	unused    bitset  // the brokers that it may use, and is not on
	enterable bitset  // those of them whose racks may gain a replica
	left      []int32 // those of them that it had
}

func newArcFinder(p *problem) *arcFinder {
	n, racks := len(p.rackOf), len(p.rules[0].ByRack)
	f := &arcFinder{held: make([]int32, racks), unused: newBitset(n, nil), enterable: newBitset(n, nil)}
	for _, rule := range p.rules {
		f.allowed = append(f.allowed, newBitset(n, rule.Brokers))
	}
	for range racks {
		f.racks = append(f.racks, newBitset(n, nil))
	}
	for b, rack := range p.rackOf {
		f.racks[rack].add(int32(b))
	}
	return f
}

// usable sets brokers to those that any item of g may use.
func (f *arcFinder) usable(p *problem, g group, brokers bitset) {
	clear(brokers)
	for i := g.from; i < g.to; i++ {
		switch it := &p.items[i]; {
		case !it.open:
			for _, b := range p.listOf(it) {
				brokers.add(b)
			}
		case i == g.from || it.rule != p.items[i-1].rule:
			for word, allowed := range f.allowed[it.rule] {
				brokers[word] |= allowed
			}
		}
	}
}

// canMove reports whether the replica in slot may move to broker b.
func (f *arcFinder) canMove(pl *placement, it *item, slot, b int32) bool {
	if !it.open {
		return b != pl.on[slot] && slices.Contains(pl.problem.listOf(it), b)
	}
	fixed := f.leadersFixed && pl.holdsLeader(it, slot)
	return !fixed && pl.problem.rules[it.rule].CanSwap(pl.brokersOf(it), pl.on[slot], b)
}

// addArcs adds an item's arcs to g: those from one cell, or from all if only is None.
func (f *arcFinder) addArcs(g *graph, it *item, only int32) {
	pl := g.placement
	if !it.open {
		a := pl.on[it.slot]
		for at, b := range pl.problem.listOf(it) {
			if b != a {
				g.headsToAdd(a, kindOf(pl.moved[it.slot], int32(at) >= it.had)).add(b)
			}
		}
		return
	}

	brokers, rackOf, least := pl.brokersOf(it), pl.problem.rackOf, pl.problem.rules[it.rule].Least
	f.describe(pl, it)
	for j, a := range brokers {
		slot, rack := it.slot+int32(j), rackOf[a]
		if only != None && a != only || f.leadersFixed && pl.holdsLeader(it, slot) {
			continue
		}
		// A broker that the item had gets an arc here too. That does no harm, since
		// the true arc below is never dearer.
		heads, sameRack := g.headsToAdd(a, kindOf(pl.moved[slot], true)), f.racks[rack]
		mayLeaveRack := f.held[rack] > least[rack]
		for i, unused := range f.unused {
			heads[i] |= unused & sameRack[i]
			if mayLeaveRack {
				heads[i] |= f.enterable[i]
			}
		}
		for _, b := range f.left {
			if rackOf[b] == rack || mayLeaveRack && f.enterable.has(b) {
				g.headsToAdd(a, kindOf(pl.moved[slot], false)).add(b)
			}
		}
	}
	for _, a := range brokers {
		f.held[rackOf[a]] = 0
	}
}

// describe makes it the item at hand. It needs held to be all zero.
func (f *arcFinder) describe(pl *placement, it *item) {
	p := pl.problem
	brokers, rule := pl.brokersOf(it), p.rules[it.rule]
	copy(f.unused, f.allowed[it.rule])
	for _, a := range brokers {
		f.unused.remove(a)
		f.held[p.rackOf[a]]++
	}
	f.left = f.left[:0]
	for _, b := range p.hadBy(it) {
		if f.unused.has(b) {
			f.left = append(f.left, b)
		}
	}
	if rule.Free == 0 { // no replica may leave its rack
		return
	}
	copy(f.enterable, f.unused)
	for _, a := range brokers {
		if rack := p.rackOf[a]; f.held[rack] >= rule.Most[rack] {
			for i, members := range f.racks[rack] {
				f.enterable[i] &^= members
			}
		}
	}
}
