task: uav_dualcog_flight_behavior
class: !function dualcog_tasks.hosts.lmms.task.DualCogTask
