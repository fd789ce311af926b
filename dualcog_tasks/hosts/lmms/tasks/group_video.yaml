group: uav_dualcog_video
task:
  - uav_dualcog_flight_behavior
  - uav_dualcog_visibility
