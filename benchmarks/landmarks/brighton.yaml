# Landmarks for the photos of pierotofy/drone_dataset_brighton_beach. The names and boxes are model-labelled.
- name: pavilion
  description: round stone pavilion
  category: building
  boxes:
    DJI_0028.JPG: [0.831, 0.297, 0.917, 0.483]
    DJI_0031.JPG: [0.5, 0.447, 0.564, 0.633]
    DJI_0027.JPG: [0.852, 0.642, 0.931, 0.803]
- name: red-car
  description: red car
  category: vehicle
  boxes:
    DJI_0033.JPG: [0.747, 0.086, 0.822, 0.161]
    DJI_0034.JPG: [0.734, 0.408, 0.808, 0.492]
- name: pale-car
  description: pale blue car between two others
  category: vehicle
  boxes:
    DJI_0031.JPG: [0.602, 0.253, 0.667, 0.339]
    DJI_0032.JPG: [0.586, 0.622, 0.65, 0.7]
    DJI_0028.JPG: [0.916, 0.078, 0.984, 0.156]
- name: silver-car
  description: silver car nearest to the pavilion
  category: vehicle
  boxes:
    DJI_0031.JPG: [0.639, 0.344, 0.711, 0.419]
    DJI_0032.JPG: [0.622, 0.711, 0.694, 0.783]
- name: bright-tree
  description: bright green tree on the small traffic island
  category: vegetation
  boxes:
    DJI_0025.JPG: [0.409, 0.361, 0.489, 0.506]
    DJI_0034.JPG: [0.013, 0.431, 0.131, 0.564]
- name: island-tree
  description: tall tree on the large traffic island
  category: vegetation
  boxes:
    DJI_0033.JPG: [0.458, 0.267, 0.591, 0.467]
    DJI_0034.JPG: [0.441, 0.661, 0.572, 0.911]
- name: roadside-tree
  description: round tree across the road from the pavilion
  category: vegetation
  boxes:
    DJI_0031.JPG: [0.339, 0.203, 0.463, 0.417]
    DJI_0032.JPG: [0.314, 0.633, 0.434, 0.858]
    DJI_0027.JPG: [0.738, 0.472, 0.916, 0.675]
- name: black-car
  description: black car beside a pale blue one
  category: vehicle
  boxes:
    DJI_0031.JPG: [0.617, 0.178, 0.688, 0.267]
    DJI_0028.JPG: [0.925, 0.0, 0.997, 0.075]
    DJI_0027.JPG: [0.928, 0.294, 1.0, 0.383]
- name: dark-car
  description: dark car next to the red one
  category: vehicle
  boxes:
    DJI_0033.JPG: [0.744, 0.189, 0.806, 0.258]
    DJI_0034.JPG: [0.734, 0.517, 0.795, 0.592]
- name: table
  description: green picnic table beside the pavilion
  category: public_facility
  boxes:
    DJI_0028.JPG: [0.909, 0.286, 0.95, 0.353]
    DJI_0031.JPG: [0.578, 0.453, 0.622, 0.525]
    DJI_0032.JPG: [0.559, 0.811, 0.603, 0.883]
- name: small-island
  description: small traffic island of grass
  category: urban_landscape
  boxes:
    DJI_0025.JPG: [0.402, 0.333, 0.6, 0.794]
    DJI_0034.JPG: [0.058, 0.394, 0.263, 0.853]
- name: large-island
  description: large traffic island ringed with stones
  category: urban_landscape
  boxes:
    DJI_0033.JPG: [0.342, 0.069, 0.642, 0.592]
    DJI_0034.JPG: [0.323, 0.411, 0.63, 0.953]
