# Rounding and dividing give CRuby's very Float at decimal ties, and where the last digits run out.
p 54.63468165.round(7, half: :even), 9.388865.round(5, half: :even), -54_030.456326630345.round(11, half: :even)
p 767_573.1875850001.round(5, half: :down), -0.005.round(2, half: :down), -0.004.round(2, half: :down)
p 7.473144501476116.round(16), -9.019945945493232.floor(15), 93.67523158820114.ceil(15), 53.06387353429407.truncate(15)
p 13_963.125133887956.to_r.round(17).to_f, 972_407.3740940674.to_r.round(14).to_f
p((10**400).fdiv(10**399), (10**309).fdiv(7), 0.fdiv(-(2**70)), (2**70).fdiv(0), -(2**70).fdiv(3))
