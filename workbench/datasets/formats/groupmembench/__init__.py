"""GroupMemBench: work chats of 30,000 messages in several channels, with questions that a member asks."""
