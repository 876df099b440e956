"""What a pass is written against: the decorators that define it, and `report`."""
