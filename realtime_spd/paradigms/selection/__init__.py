"""What P300 and c-VEP share: the person attends to one of many items, which is chosen once it is sure."""
