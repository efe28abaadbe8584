package brokerindex

// smallIDs bounds the ids that are found in a table. Clusters rarely have larger ones.
const smallIDs = 1 << 16

// An Index gives each broker id a position. The zero value is empty.
type Index struct {
	small []int32 // by id: one more than its position, or 0
	large map[int32]int32
	count int32
}

// Add returns a broker's position. A broker that has none gets the next one.
func (x *Index) Add(id int32) int32 {
	if position, found := x.Of(id); found {
		return position
	}
	position := x.count
	x.count++
	if id < 0 || id >= smallIDs {
		if x.large == nil {
			x.large = map[int32]int32{}
		}
		x.large[id] = position
		return position
	}
	for len(x.small) <= int(id) {
		x.small = append(x.small, 0)
	}
	x.small[id] = position + 1
	return position
}

// Of returns a broker's position, or 0 and false if it has none.
func (x *Index) Of(id int32) (position int32, found bool) {
	if id >= 0 && int(id) < len(x.small) && x.small[id] > 0 {
		return x.small[id] - 1, true
	}
	position, found = x.large[id]
	return position, found
}
