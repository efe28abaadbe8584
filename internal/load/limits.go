package load

// Limits are the least and the most that a broker should carry of one measure.
type Limits struct {
	Broker    int32
	Measure   int
	Low, High float64
}

// Limits returns those by which [Problem.Misses] judges, by measure and then by
// broker. A broker that has no share of a measure has none for it.
func (p *Problem) Limits(tolerance float64) (all []Limits) {
	bd := p.judgedBand(p.allShares(), tolerance)
	for k := range Measures {
		for b := range bd.unit {
			if bd.unit[b][k] > 0 {
				all = append(all, Limits{int32(b), k, max(0, bd.low[b][k]), bd.high[b][k]})
			}
		}
	}
	return all
}
