ops: { password: only-for-this-test, superuser: true }
