# Landmarks for the photos of OpenDroneMap/odm_data_lewis. The names and boxes are model-labelled.
- name: ring
  description: sandy riding ring with a white fence
  category: public_facility
  boxes:
    img_4116.jpg: [0.188, 0.315, 0.582, 0.568]
    img_4306.jpg: [0.391, 0.483, 0.716, 0.807]
    img_4230.jpg: [0.368, 0.387, 0.91, 0.837]
    img_4082.jpg: [0.406, 0.251, 0.748, 0.376]
- name: shelter
  description: open shelter with a brown roof
  category: building
  boxes:
    img_4116.jpg: [0.412, 0.516, 0.472, 0.576]
    img_4306.jpg: [0.423, 0.692, 0.48, 0.765]
    img_4230.jpg: [0.538, 0.712, 0.646, 0.833]
    img_4082.jpg: [0.612, 0.337, 0.665, 0.377]
- name: bleachers
  description: pair of white bleachers on a concrete pad
  category: public_facility
  boxes:
    img_4116.jpg: [0.299, 0.571, 0.368, 0.604]
    img_4306.jpg: [0.379, 0.633, 0.418, 0.687]
    img_4230.jpg: [0.401, 0.64, 0.492, 0.723]
    img_4082.jpg: [0.511, 0.375, 0.57, 0.392]
- name: yellow-tree
  description: yellow-green tree
  category: vegetation
  boxes:
    img_4116.jpg: [0.528, 0.783, 0.597, 0.915]
    img_4082.jpg: [0.738, 0.419, 0.803, 0.517]
- name: largest-tree
  description: largest dark green tree on the meadow
  category: vegetation
  boxes:
    img_4306.jpg: [0.11, 0.632, 0.198, 0.76]
    img_4082.jpg: [0.403, 0.421, 0.5, 0.581]
- name: round-tree
  description: broad round tree beside the yellow-green one
  category: vegetation
  boxes:
    img_4116.jpg: [0.419, 0.795, 0.518, 0.939]
    img_4306.jpg: [0.157, 0.829, 0.246, 0.949]
    img_4082.jpg: [0.647, 0.42, 0.732, 0.544]
- name: shelter-tree
  description: small tree between the shelter and the bleachers
  category: vegetation
  boxes:
    img_4116.jpg: [0.357, 0.563, 0.411, 0.636]
    img_4306.jpg: [0.362, 0.672, 0.409, 0.736]
    img_4230.jpg: [0.436, 0.713, 0.516, 0.824]
    img_4082.jpg: [0.569, 0.339, 0.612, 0.397]
- name: far-tree
  description: cone-shaped tree between the ring and the wood
  category: vegetation
  boxes:
    img_4116.jpg: [0.316, 0.257, 0.358, 0.329]
    img_4306.jpg: [0.599, 0.448, 0.641, 0.519]
    img_4230.jpg: [0.628, 0.315, 0.684, 0.409]
    img_4082.jpg: [0.512, 0.2, 0.546, 0.261]
