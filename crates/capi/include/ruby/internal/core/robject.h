/* An object's instance variables are reached through rb_ivar_get and rb_ivar_set alone. */
