# A round beam of about 4 mm from a fibre, which takes a focal length near 18 mm. No bounds are
# needed: the solver widens its default ranges when a job calls for it.
name: fibre_collimator

source:
  wavelength_nm: 1064
  divergence_deg: 7.5           # FWHM, on both axes

stages:
  - {name: L, type: collimator, axis: both, material: [D-ZK3, L-BAL35]}

targets:
  vertical_divergence_deg: {max: 0.02}
  horizontal_divergence_deg: {max: 0.02}
  vertical_beam_size_mm: {value: 4.0, tolerance: 0.2, width: 1/e2}

manufacturing:
  compensators:
    L: {focus: {range_mm: 0.3, resolution_mm: 0.001}}
