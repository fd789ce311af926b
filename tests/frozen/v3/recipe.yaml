format: 1
base: hard
distance: [3, 6]
weather: [fog, clear]
categories: [vehicle]
tasks: [landmark_direction]
