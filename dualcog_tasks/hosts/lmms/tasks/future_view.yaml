task: uav_dualcog_future_view
class: !function dualcog_tasks.hosts.lmms.task.DualCogTask
